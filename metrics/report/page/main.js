// Sorts the summary's series into groups, and puts the page together.

const MAIN_KEYS = [
  'busy', 'frequency', 'frequency_limit', 'temperature', 'power', 'memory', 'memory_read_bandwidth',
  'memory_write_bandwidth',
];
const UNIT_COLORS = new Map([
  ['%', 'gpu'], ['Hz', 'frequency'], ['C', 'temperature'], ['W', 'power'], ['B', 'memory'],
  ['B/s', 'memory'],
]);
const MOST_OPEN_TRACKS = 12;
const MOST_CHARTED_STREAMS = 4;

const isIdle = row => !row.min && !row.max;
const rank = row => MAIN_KEYS.indexOf(row.key) >>> 0;
const trackOf = (row, name = row.name) =>
  new Track(row, name, UNIT_COLORS.get(row.unit) ?? 'counter');

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups.values()];
}

function frameGroups(summary) {
  const tracksOf = (frames, prefix = '') => measuredSeries(frames).map(({key, name, color}) => {
    const slow = slowFramesOf(frames).filter(frame => frame[key] != null).map(
      frame => ({...frame, value: frame[key], isHitch: frame.isHitch && key == 'interval_ms'}));
    return new Track(frames[key], prefix + name, color, true, slow);
  });
  const whole = summary.frames.map((frames, i) => ({
    title: `Frames${ofStream(frames)}`, tracks: tracksOf(frames), isOpen: i < 2,
    notes: [
      frames.no_rate_reason && `No frame rate: ${frames.no_rate_reason}`,
      !frames.gpu_ms.samples && frames.no_gpu_reason && `No GPU time: ${frames.no_gpu_reason}`,
      frames.discarded && `GPU times discarded as failed or impossible: ${frames.discarded}`,
    ],
  }));
  const passes = groupBy(summary.passes, formatProcess).map(all => ({
    title: `Passes${ofProcess(all[0])}`,
    tracks: all.flatMap(pass => tracksOf(pass, `${pass.name}: `)),
  }));
  return {whole, passes};
}

// Processes are listed by the GPU time that they took, then by memory.
function processTracks(rows) {
  const total = (own, key) => own.filter(row => row.key == key)
    .reduce((sum, row) => sum + row.avg * row.covered_ns, 0);
  const by = (key, a, b) => total(b, key) - total(a, key);
  return groupBy(rows, formatProcess).sort((a, b) => by('busy', a, b) || by('memory', a, b))
    .flatMap(own => own.sort((a, b) => rank(a) - rank(b)))
    .map(row => trackOf(row, `${row.name}: ${formatProcess(row)}`));
}

function gpuGroups(summary, rows) {
  const gpuId = rows[0].gpu_id, isMain = row => MAIN_KEYS.includes(row.key);
  const own = rows.filter(row => !row.pid).sort((a, b) => rank(a) - rank(b));
  const main = own.filter(isMain), others = own.filter(row => !isMain(row));
  const processes = rows.filter(row => row.pid);
  const gpu = gpuName(summary, gpuId);
  const group = (title, tracks, isOpen) => ({title, tracks, isOpen});
  const tracksOf = some => some.map(row => trackOf(row));
  return [
    {...group(gpu, tracksOf(main), true), notes: [sleepNote(summary, gpuId)]},
    group(`Processes on ${gpu}`, processTracks(processes.filter(isMain))),
    group(`Counters of ${gpu}`, tracksOf(others.filter(row => !isIdle(row))),
          main.length ? undefined : true),
    group(`Counters of processes on ${gpu}`,
          processTracks(processes.filter(row => !isMain(row))), false),
    group(`Counters that were always 0 or had no value, of ${gpu}`,
          tracksOf(others.filter(isIdle)), false),
  ];
}

function systemGroups(summary) {
  const nameOf = row => row.tid ? `${row.name}: ${row.thread ?? 'thread'} (${row.tid})` : row.name;
  return groupBy(summary.system_counters, formatProcess).map(rows => ({
    title: rows[0].pid ? `Counters${ofProcess(rows[0])}` : 'System',
    tracks: rows.map(row => trackOf(row, nameOf(row))),
  }));
}

// The clocks of a group and their limits are drawn to one scale, so that their heights compare.
function shareClockAxis({tracks}) {
  const clocks = tracks.filter(({row}) => row.unit == 'Hz' && row.key.includes('frequency'));
  const most = Math.max(...clocks.map(({row}) => row.max));
  clocks.forEach(track => track.axisMax = most);
}

function addTables(summary, groups, streamGroups, timeline) {
  const length = summary.recording.duration_ns;
  const streams = summary.frames.slice(0, MOST_CHARTED_STREAMS).flatMap((frames, i) => [
    slowFramesTable(frames, ({time_ns, end_ns}) => timeline.reveal(
      (time_ns + end_ns) / 2, Math.max(4 * (end_ns - time_ns), 500e6), streamGroups[i].tracks[0])),
    workTable(frames),
  ]);
  for (const group of groups.filter(({tracks}) => !tracks.every(track => isIdle(track.row))))
    group.table = statisticsTable(group, length);
  byId('tables').append(...[
    ...streams, ...groupBy(summary.passes, formatProcess).map(passTable),
    submissionTable(summary.submissions), ...groups.map(group => group.table),
    ...eventTables(summary, ({time_ns}) => timeline?.reveal(time_ns, length / 10)),
  ].filter(Boolean));
}

function addFindings(summary, timeline) {
  const length = summary.recording.duration_ns;
  const reveal = ({kind, time_ns}) =>
    timeline?.reveal(time_ns, kind == 'stall' ? Math.min(length / 5, 10e9) : length / 5);
  byId('findings').hidden = !summary.findings.length;
  byId('findings').append(
    ...summary.findings.map((finding, i) => findingCard(finding, i + 1, () => reveal(finding))));
}

function main() {
  const summary = JSON.parse(byId('summary').textContent);
  summary.frames.sort((a, b) => b.judged - a.judged || !b.stream - !a.stream || b.count - a.count);
  const rows = [...summary.device_tracks, ...summary.counters, ...summary.process_counters];
  const gpus = groupBy(rows, row => row.gpu_id).sort((a, b) => a[0].gpu_id - b[0].gpu_id);
  const {whole, passes} = frameGroups(summary);
  const groups = [...whole, ...gpus.flatMap(own => gpuGroups(summary, own)), ...passes,
                  ...systemGroups(summary)].filter(group => group.tracks.length);
  groups.forEach(group => group.isOpen ??= group.tracks.length <= MOST_OPEN_TRACKS);
  groups.forEach(shareClockAxis);

  const title = programName(summary.frames[0] ?? summary.submissions[0] ?? {}) || summary.file;
  document.title = `${title} – gputap report`;
  document.querySelector('header').append(...heading(summary, title),
                                          element('p.verdict', summary.verdict));

  const busyOf = own => own.find(row => row.key == 'busy')?.avg ?? 0;
  const [busiest = []] = gpus.map(own => own.filter(row => !row.pid))
    .sort((a, b) => busyOf(b) - busyOf(a));
  byId('tiles').append(
    ...tiles(summary.frames[0], busiest, gpus.length > 1 ? `GPU ${busiest[0]?.gpu_id}` : 'GPU'));

  const bytes = decodeBase64(byId('plots').textContent);
  const timeline = groups.length ? new Timeline(summary, bytes, groups) : null;
  if (timeline) listenToInput(timeline);
  addFindings(summary, timeline);
  byId('charts').append(...summary.frames.slice(0, MOST_CHARTED_STREAMS).map(histogramChart),
                        ...rows.filter(row => row.residency?.length).map(residencyChart));
  addTables(summary, groups, whole, timeline);
  document.querySelector('footer').append(footerText(summary.recording));
}

main();
