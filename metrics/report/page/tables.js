// The tables at the end of the page.

const STATISTICS = ['avg', 'min', 'p50', 'p95', 'p99', 'max'];
const TABLE_ROWS = 16;
const MOST_SLOW_FRAMES = 50;
const WORK_COUNTS = ['vertices', 'primitives', 'fragments', 'compute_invocations'];
const WORK_FIGURES = [
  ['cycles', 'GPU cycles'], ['budget_cycles', 'GPU cycles that the target rate allows'],
  ['target_fps', 'Target rate', 'fps'], ['vertices', 'Vertices'], ['primitives', 'Primitives'],
  ['fragments', 'Fragments'], ['overdraw', 'Overdraw'],
  ['compute_invocations', 'Compute invocations'], ['read_bytes', 'Read from memory', 'B'],
  ['written_bytes', 'Written to memory', 'B'], ['energy_mj', 'Energy', 'mJ'],
];

const formatKnown = (value, unit, digits) =>
  value == null ? '–' : formatQuantity(value, unit, digits);

// Columns whose title ends in a space hold text. A long table opens on request, and for printing.
// The section's showRows() keeps the rows whose index passes a test, or with null the first few.
function tableSection(title, columns, rows, ...notes) {
  if (!rows.length) return null;
  const line = (tag, cells) => element(
    'tr', cells.map((cell, i) => element(tag + (columns[i].endsWith(' ') ? '.text' : ''), cell)));
  const body = element('tbody');
  const more = element('button', {onclick: () => showRows(() => true)}, `Show all ${rows.length}`);
  const showRows = isWanted => {
    const shown = rows.filter((_, i) => isWanted ? isWanted(i) : i < TABLE_ROWS);
    body.replaceChildren();
    shown.forEach(cells => body.append(line('td', cells)));
    more.hidden = Boolean(isWanted) || rows.length <= TABLE_ROWS;
    section.hidden = !shown.length;
  };
  const section = element(
    'section', {showRows}, element('h2', title),
    element('table', element('thead', line('th', columns)), body), more,
    notes.filter(Boolean).map(note => element('p.faint', note)));
  showRows(null);
  addEventListener('beforeprint', () => {
    if (more.hidden) return;
    showRows(() => true);
    addEventListener('afterprint', () => showRows(null), {once: true});
  });
  return section;
}

// A table with only those of its {title, cell, isKnown} columns that some item has a value for.
function sparseTable(title, columns, items, ...notes) {
  const known = columns.filter(({isKnown}) => !isKnown || items.some(isKnown));
  return tableSection(title, known.map(column => column.title),
                      items.map(item => known.map(column => column.cell(item))), ...notes);
}

const numberColumn = (title, valueOf, unit = '', digits) => ({
  title, cell: item => formatKnown(valueOf(item), unit, digits),
  isKnown: item => valueOf(item) != null,
});

function slowFramesTable(frames, reveal) {
  const {hitches, low_1_fps, low_01_fps, janks, big_janks, longest_hitches} = frames;
  const times = {interval: 'interval_ms', GPU: 'gpu_ms', CPU: 'cpu_ms', thread: 'thread_cpu_ms'};
  return sparseTable(`Slowest frames${ofStream(frames)}`, [
    {title: 'time ', cell: frame => element('button.moment', {onclick: () => reveal(frame)},
                                            formatMoment(frame.time_ns, 1e6))},
    ...Object.entries(times).map(([title, key]) => numberColumn(title, frame => frame[key], 'ms')),
    numberColumn('compiling', frame => frame.compile_ms || null, 'ms'),
    {title: ' ', cell: frame => frame.isHitch ? 'hitch' : '', isKnown: frame => frame.isHitch},
  ], slowFramesOf(frames).slice(0, MOST_SLOW_FRAMES),
  `Hitches: ${hitches} · Jank: ${janks} · BigJank: ${big_janks} · ` +
    `1 % low: ${formatKnown(low_1_fps, 'fps')} · 0.1 % low: ${formatKnown(low_01_fps, 'fps')}`,
  hitches > longest_hitches.length &&
    `The timeline marks the longest ${longest_hitches.length} hitches.`);
}

function workTable(frames) {
  const work = frames.per_frame ?? {};
  const rows = WORK_FIGURES.filter(([key]) => (work[key] ?? frames[key]) != null).map(
    ([key, name, unit]) => [name, formatLarge(work[key] ?? frames[key], unit)]);
  return tableSection(`Work a frame${ofStream(frames)}`, [' ', 'mean'], rows);
}

function passTable(passes) {
  const cost = pass => pass.gpu_ms_per_frame ?? pass.gpu_ms.avg * pass.count;
  return sparseTable(`Passes by GPU time${ofProcess(passes[0])}`, [
    {title: 'name ', cell: pass => pass.name}, {title: 'kind ', cell: pass => pass.kind},
    numberColumn('a frame', pass => pass.gpu_ms_per_frame, 'ms'),
    numberColumn('runs a frame', pass => pass.runs_per_frame),
    numberColumn('a run', pass => pass.gpu_ms.avg, 'ms'),
    ...WORK_COUNTS.map(key => numberColumn(wordsOf(key), pass => pass[key])),
  ], passes.sort((a, b) => cost(b) - cost(a)));
}

function submissionTable(submissions) {
  return sparseTable('Submissions', [
    {title: 'process ', cell: formatProcess}, numberColumn('count', row => row.count),
    numberColumn('GPU time a second', row => row.gpu_ms_per_second, 'ms'),
    ...['avg', 'p95', 'max'].map(key => numberColumn(key, row => row.gpu_ms[key], 'ms')),
  ], submissions, ...new Set(submissions.map(
    row => row.no_gpu_reason && `No GPU time for some: ${row.no_gpu_reason}`)));
}

function statisticsTable({title, tracks, notes = []}, duration) {
  const rows = tracks.map(({row, name, isOfFrames}) => [
    element('span', {title: row.description ?? ''}, name),
    ...STATISTICS.map(key => figure(row, key)), row.shown_unit,
    isOfFrames ? formatCount(row.samples, 'time')
      : `${formatNumber(100 * row.covered_ns / duration)} % of the run`,
  ]);
  const noMean = tracks.find(({row}) => row.no_mean_reason)?.row.no_mean_reason;
  const section = tableSection(title, [' ', ...STATISTICS, ' ', 'measured'], rows, ...notes,
                               noMean && `Where a rate has no mean, ${noMean}.`);
  section.classList.add('statistics');
  return section;
}

function eventTables(summary, reveal) {
  const {duration_ns, sources_off = [], apps_refused = []} = summary.recording;
  const moment = row => element('button.moment', {onclick: () => reveal(row)},
                                formatMoment(row.time_ns, duration_ns / 1000));
  const onGpu = (name, row) => row.gpu_id == null ? name : `${name} (GPU ${row.gpu_id})`;
  return [
    tableSection('Marks and events', ['time ', 'kind ', 'name '],
                 summary.marks.map(mark => [moment(mark), mark.kind, onGpu(mark.name, mark)])),
    tableSection('Gaps, left out of the figures',
                 ['source ', 'reason ', 'first at', 'parts', 'in all'],
                 summary.gaps.filter(gap => !gap.sleep).map(gap => [
                   onGpu(gap.source, gap), gap.reason, moment(gap), gap.count,
                   formatDuration(gap.duration_ns)])),
    tableSection('Apps whose frames are missing', ['pid', 'reason '],
                 apps_refused.map(app => [app.pid, app.reason])),
    tableSection('Sources that were off', ['source ', 'reason ', 'fix '],
                 sources_off.map(off => [onGpu(off.source, off), off.reason, off.fix])),
  ];
}
