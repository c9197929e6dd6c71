// The parts of the page around the timeline.

const FRAME_SERIES = [
  {key: 'interval_ms', name: 'Frame interval', color: 'interval'},
  {key: 'gpu_ms', name: 'GPU time', color: 'gpu'},
  {key: 'cpu_ms', name: 'CPU time', color: 'cpu'},
];
const FINDING_TITLES = {
  cpu_bound: 'CPU-bound', gpu_bound: 'GPU-bound', other_process: 'Another process',
  unknown: 'Cause unknown',
};
const STATISTICS = ['avg', 'min', 'p50', 'p95', 'p99', 'max'];
const TABLE_ROWS = 16;

const figure = (row, key) => formatNumber((row[key] ?? NaN) / row.divisor);
const ofProcess = row => (row.pid ? ` of ${formatProcess(row)}` : '') +
  (row.judged === false ? ', not started by the command' : '');
const measuredSeries = frames =>
  FRAME_SERIES.filter(({key}) => frames[key].plot && frames[key].samples);

function gpuName(summary, gpuId) {
  const gpu = summary.recording.device?.gpus.find(gpu => gpu.gpu_id == gpuId);
  return `GPU ${gpuId}` + (gpu ? `: ${gpu.name}` : '');
}

function sleepNote(summary, gpuId) {
  const sleep = summary.sleep.find(row => row.gpu_id == gpuId), hz = sleep?.awake_frequency_hz;
  return sleep && `It slept for ${formatDuration(sleep.duration_ns)}, ` +
    `${formatQuantity(100 * sleep.duration_ns / summary.recording.duration_ns, '%')} of the time, ` +
    'when its clock and busy time count as 0.' +
    (hz ? ` While it was awake, its mean clock was ${formatQuantity(hz / 1e6, 'MHz')}.` : '');
}

function heading(summary, title) {
  const {recording} = summary, {device, from_ns, duration_ns} = recording;
  const facts = [
    title != summary.file && summary.file,
    formatDuration(duration_ns) +
      (from_ns ? ` from ${formatMoment(from_ns, duration_ns / 100)}` : ''),
    ...(device?.gpus ?? []).map(gpu => gpu.name + (gpu.driver ? ` (${gpu.driver})` : '')),
    device?.host, device?.kernel,
  ];
  const cautions = [
    recording.truncated && 'The trace is cut short or damaged. This is what comes before that.',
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
    ofRow('GPU time', frames?.gpu_ms, 'p95', 'p50'),
    ofTrack('busy', 'avg', 'p95'),
    ofTrack('frequency', 'avg', 'min'),
    ofTrack('temperature', 'max', 'avg'),
    ofTrack('power', 'avg', 'max'),
    ofTrack('memory', 'max', 'avg'),
  ].filter(Boolean);
}

function findingCard(finding, number, reveal) {
  const words = finding.kind.replaceAll('_', ' ');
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
    return element('div', {
      onpointerleave: hideTooltip,
      onpointermove: event => showTooltip(
        event, i + 1 < counts.length ? `${from} to ${to} ms` : `${from} ms and more`,
        element('b', `${formatCount(count, 'frame')} (${share})`)),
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
  return element('section.histogram', element('h2', `Frame times${ofProcess(frames)}`), rows,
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

// Columns whose title ends in a space hold text. A long table opens on request.
function tableSection(title, columns, rows, ...notes) {
  if (!rows.length) return null;
  const line = (tag, cells) => element(
    'tr', cells.map((cell, i) => element(tag + (columns[i].endsWith(' ') ? '.text' : ''), cell)));
  const body = element('tbody', rows.slice(0, TABLE_ROWS).map(cells => line('td', cells)));
  const showRest = event => {
    rows.slice(TABLE_ROWS).forEach(cells => body.append(line('td', cells)));
    event.target.remove();
  };
  return element(
    'section', element('h2', title), element('table', element('thead', line('th', columns)), body),
    rows.length > TABLE_ROWS && element('button', {onclick: showRest}, `Show all ${rows.length}`),
    notes.filter(Boolean).map(note => element('p.faint', note)));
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

function eventTables(summary) {
  const {duration_ns, sources_off = [], apps_refused = []} = summary.recording;
  const moment = row => formatMoment(row.time_ns, duration_ns / 1000);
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
  return `Recorded by gputap ${version} every ${formatDuration(period_ns)}: ` +
    `${formatCount(ticks, 'tick')}, ${missed_ticks} missed, ${formatDuration(cpu_ns)} of CPU time.`;
}
