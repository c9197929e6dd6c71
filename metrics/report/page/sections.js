// The heading, tiles and findings above the timeline, and the charts below it.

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
const APIS = {gl: 'OpenGL', vulkan: 'Vulkan', display: 'on the display'};

const figure = (row, key) => formatNumber((row[key] ?? NaN) / row.divisor);
const ofProcess = row => (row.pid ? ` of ${formatProcess(row)}` : '') +
  (row.judged === false ? ', not started by the command' : '');
const ofStream = frames => ofProcess(frames) +
  (frames.stream ? `, stream ${frames.stream} (${frames.layer ?? APIS[frames.api]})` : '');
const measuredSeries = frames =>
  FRAME_SERIES.filter(({key}) => frames[key]?.plot && frames[key].samples);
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

function footerText({version, period_ns, ticks, missed_ticks, cpu_ns}) {
  if (version == null) return 'Report by gputap.';
  // The recorder notes its cost only now and then, so a short trace that was cut has none.
  const cost = ticks ? `: ${formatCount(ticks, 'tick')}, ${missed_ticks} missed, ` +
    `${formatDuration(cpu_ns)} of CPU time` : '';
  return `Recorded by gputap ${version} every ${formatDuration(period_ns)}${cost}.`;
}
