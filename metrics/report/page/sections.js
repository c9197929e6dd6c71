// The parts of the page around the timeline.

const FRAME_SERIES = [
  {key: 'interval_ms', name: 'Frame interval', color: 'interval'},
  {key: 'gpu_ms', name: 'GPU time', color: 'gpu'},
  {key: 'cpu_ms', name: 'CPU time', color: 'cpu'},
  {key: 'thread_cpu_ms', name: 'Thread CPU time', color: 'cpu'},
];
const FINDING_TITLES = {
  cpu_bound: 'CPU-bound', gpu_bound: 'GPU-bound', other_process: 'Another process',
  unknown: 'Cause unknown',
};
const STATISTICS = ['avg', 'min', 'p50', 'p95', 'p99', 'max'];
const TABLE_ROWS = 16;
const MOST_SLOW_FRAMES = 50;
const APIS = {gl: 'OpenGL', vulkan: 'Vulkan', display: 'on the display'};
const WORK_COUNTS = ['vertices', 'primitives', 'fragments', 'compute_invocations'];
const WORK_FIGURES = [
  ['cycles', 'GPU cycles'], ['budget_cycles', 'GPU cycles that the target rate allows'],
  ['target_fps', 'Target rate', 'fps'], ['vertices', 'Vertices'], ['primitives', 'Primitives'],
  ['fragments', 'Fragments'], ['overdraw', 'Overdraw'],
  ['compute_invocations', 'Compute invocations'], ['read_bytes', 'Read from memory', 'B'],
  ['written_bytes', 'Written to memory', 'B'], ['energy_mj', 'Energy', 'mJ'],
];

const figure = (row, key) => formatNumber((row[key] ?? NaN) / row.divisor);
const ofProcess = row => (row.pid ? ` of ${formatProcess(row)}` : '') +
  (row.judged === false ? ', not started by the command' : '');
const ofStream = frames => ofProcess(frames) +
  (frames.stream ? `, stream ${frames.stream} (${frames.layer ?? APIS[frames.api]})` : '');
const measuredSeries = frames =>
  FRAME_SERIES.filter(({key}) => frames[key]?.plot && frames[key].samples);
const formatKnown = (value, unit, digits) =>
  value == null ? '–' : formatQuantity(value, unit, digits);
const wordsOf = key => key.replaceAll('_', ' ');

// A stream's hitches and its ten longest frames, each once and the longest first.
function slowFramesOf({worst = [], longest_hitches = []}) {
  const all = new Map([...worst, ...longest_hitches.map(frame => ({...frame, isHitch: true}))]
    .map(frame => [frame.time_ns, {...frame, end_ns: frame.time_ns + frame.interval_ms * 1e6}]));
  return [...all.values()].sort((a, b) => b.interval_ms - a.interval_ms);
}

function gpuName(summary, gpuId) {
  const gpu = summary.recording.device?.gpus.find(gpu => gpu.gpu_id == gpuId);
  return `GPU ${gpuId}` + (gpu ? `: ${gpu.name}` : '');
}

function sleepNote(summary, gpuId) {
  const sleep = summary.sleep.find(row => row.gpu_id == gpuId), hz = sleep?.awake_frequency_hz;
  return sleep && `It slept for ${formatDuration(sleep.duration_ns)}, ` +
    `${formatQuantity(100 * sleep.duration_ns / summary.recording.duration_ns, '%')} ` +
    'of the time, when its clock and busy time count as 0.' +
    (hz ? ` While it was awake, its mean clock was ${formatQuantity(hz / 1e6, 'MHz')}.` : '');
}

function heading(summary, title) {
  const {recording} = summary, {device, from_ns, duration_ns} = recording;
  const facts = [
    title != summary.file && summary.file,
    formatDuration(duration_ns) +
      (from_ns ? ` from ${formatMoment(from_ns, duration_ns / 100)}` : ''),
    ...(device?.gpus ?? []).map(gpu => gpu.name + (gpu.driver ? ` (${gpu.driver})` : '')),
    recording.renderer, device?.host, device?.kernel,
  ];
  const cautions = [
    recording.truncated && 'The trace is cut short or damaged. This is what comes before that.',
    recording.finished === false &&
      'The trace was saved before the recording ended: it is an incident, or the recorder was ' +
      'killed or still running.',
    recording.signal && `The command was killed by signal ${recording.signal}.`,
    recording.exit_status && `The command failed with status ${recording.exit_status}.`,
    !summary.device_tracks.length && !summary.counters.length &&
      'The trace has no counters, frequency or memory of any GPU.',
    recording.skipped_packets &&
      `${formatCount(recording.skipped_packets, 'packet')} could not be read.`,
    recording.dropped && `The recorder dropped ${formatCount(recording.dropped, 'sample')}.`,
    summary.processes_left_out && `This page leaves out ${summary.processes_left_out} of the ` +
      'processes, those that drew and used the GPU least. gputap summary --all lists them.',
  ];
  return [element('h1', title), element('p.faint', facts.filter(Boolean).join(' · ')),
          ...cautions.filter(Boolean).map(text => element('p.caution', text))];
}

function tile(name, value, unit, detail) {
  return element('div.tile', element('span', name),
                 element('b', value, element('small', ` ${unit}`)), element('span', detail));
}

// `frames` is those of the main process, if any, and `rows` the tracks of the main GPU.
function tiles(frames, rows, gpuLabel) {
  const ofRow = (name, row, key, otherKey) => row?.avg != null && tile(
    name, figure(row, key), `${row.shown_unit} ${key}`,
    `${otherKey} ${figure(row, otherKey)} ${row.shown_unit}`);
  const ofTrack = (key, ...statistics) =>
    ofRow(`${gpuLabel} ${key}`, rows.find(row => row.key == key), ...statistics);
  return [
    frames?.fps &&
      tile('Frame rate', formatNumber(frames.fps), 'fps', formatCount(frames.count, 'frame')),
    ofRow('Frame interval', frames?.interval_ms, 'p99', 'max'),
    frames?.low_1_fps && tile('1 % low', formatNumber(frames.low_1_fps), 'fps',
                              `${frames.hitches} ${frames.hitches == 1 ? 'hitch' : 'hitches'}`),
    ofRow('GPU time', frames?.gpu_ms, 'p95', 'p50'),
    ofTrack('busy', 'avg', 'p95'),
    ofTrack('frequency', 'avg', 'min'),
    ofTrack('temperature', 'max', 'avg'),
    ofTrack('power', 'avg', 'max'),
    ofTrack('memory', 'max', 'avg'),
  ].filter(Boolean);
}

function findingCard(finding, number, reveal) {
  const words = wordsOf(finding.kind) +
    (finding.limit ? `: ${finding.limit.replace('_', ' and ')}` : '');
  const title = FINDING_TITLES[finding.kind] ?? words[0].toUpperCase() + words.slice(1);
  const chips = finding.evidence.map(({name, before, after}) => element(
    'span.chip', `${name} `,
    element('b', before && before != after ? `${before} → ${after}` : after)));
  return element('div.finding', element('span.number', number),
                 element('div', element('p', element('b', `${title}. `), finding.text), chips),
                 element('button', {onclick: reveal}, 'Show'));
}

function histogramBars(row, color) {
  const {width, counts} = row.histogram, most = Math.max(...counts);
  const bar = (count, i) => {
    const from = formatNumber(i * width, 4), to = formatNumber((i + 1) * width, 4);
    // A single slow frame is what people look for, so no bar is too low to see.
    const height = count ? `max(2px, ${percent(count / most)})` : 0;
    const share = formatQuantity(100 * count / row.samples, '%');
    const describe = event => showTooltip(
      event, i + 1 < counts.length ? `${from} to ${to} ms` : `${from} ms and more`,
      element('b', `${formatCount(count, 'frame')} (${share})`));
    return element('div', {
      onpointerleave: event => event.pointerType == 'touch' || hideTooltip(),
      onpointercancel: hideTooltip, onpointermove: describe, onpointerdown: describe,
    }, element('i', {style: {height}}));
  };
  return element('div.bars', {style: {color: `var(--${color})`}}, counts.map(bar));
}

function histogramChart(frames) {
  const {width, counts} = frames.interval_ms.histogram, range = width * counts.length;
  const step = roundUp(range / 10, [1, 2, 5]);
  const ticks = Array.from({length: Math.ceil(0.95 * range / step)}, (_, i) => element(
    'span', {style: {left: percent(i * step / range)}}, formatQuantity(i * step, 'ms')));
  const rows = measuredSeries(frames).flatMap(({key, name, color}) => [
    element('div.caption', element('b', name), element('span.faint', ['p50', 'p95', 'p99', 'max']
      .map(statistic => `${statistic} ${figure(frames[key], statistic)}`).join(' · ') + ' ms')),
    histogramBars(frames[key], color),
  ]);
  return element('section.histogram', element('h2', `Frame times${ofStream(frames)}`), rows,
                 element('div.ticks', ticks));
}

function residencyChart(row) {
  const total = row.residency.reduce((sum, band) => sum + band.ns, 0);
  const most = Math.max(...row.residency.map(band => band.ns));
  const line = ({low_khz, high_khz, ns}) => element(
    'tr',
    element('td', low_khz == high_khz ? `${low_khz / 1e3} MHz`
      : `${Math.floor(low_khz / 1e3)}–${Math.floor(high_khz / 1e3)} MHz`),
    element('td', `${(100 * ns / total).toFixed(1)} %`), element('td.faint', formatDuration(ns)),
    element('td', element('i', {style: {width: percent(ns / most)}})));
  return element('section.residency', element('h2', `Time at each frequency, GPU ${row.gpu_id}`),
                 element('table', row.residency.map(line).reverse()));
}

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

function colophon({version, period_ns, ticks, missed_ticks, cpu_ns}) {
  if (version == null) return 'Report by gputap.';
  // The recorder notes its cost only now and then, so a short trace that was cut has none.
  const cost = ticks ? `: ${formatCount(ticks, 'tick')}, ${missed_ticks} missed, ` +
    `${formatDuration(cpu_ns)} of CPU time` : '';
  return `Recorded by gputap ${version} every ${formatDuration(period_ns)}${cost}.`;
}
