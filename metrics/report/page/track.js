// One row of the timeline. `row` is a series of the summary, with what document.c adds to it.

const AXIS_STEPS = [1, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
const QUARTER_STEPS = [1, 2.5, 5, 7.5];
const TOP_MARGIN = 4;

const cssColor = name => getComputedStyle(document.body).getPropertyValue(`--${name}`);

class Track {
  // `slowFrames` have a time_ns, an end_ns, a value and isHitch, and stay exact among averages.
  constructor(row, name, color, isOfFrames = false, slowFrames = []) {
    Object.assign(this, {row, name, color, isOfFrames, slowFrames, axisMax: row.max});
    this.canvas = element('canvas', {width: 0, height: 0});
    this.reading = element('span.reading');
    this.scale = element('span.scale');
    this.remark = element('span.remark');
    this.highlight = element('div.highlight', {hidden: true});
    this.lane = element('div.lane', {style: {color: `var(--${color})`}},
                        this.canvas, this.highlight, this.scale, this.remark);
    const title = [name, row.description].filter(Boolean).join('\n');
    this.node = element('div.track.row', {track: this, tabIndex: 0, role: 'group', ariaLabel: name},
                        element('div.label', {title}, element('b', name), this.reading), this.lane);
  }

  format(value, digits) {
    return formatQuantity(value, this.row.shown_unit, digits);
  }

  // The axis starts at 0, and follows what is in view unless it is a clock's or a percentage.
  axisFor(inView) {
    const {unit, divisor, p99} = this.row, max = this.axisMax;
    const bottom = inView?.min < 0 ? -roundUp(-inView.min, AXIS_STEPS) : 0;
    if (unit == 'Hz' && max > 0) return {bottom, top: roundUp(max / divisor, QUARTER_STEPS)};
    if (unit == '%') return {bottom, top: max > 100.5 ? roundUp(max, AXIS_STEPS) : 100};
    let most = inView?.max ?? 0;
    // One stall must not flatten all other frames, so it runs off the top and is flagged there.
    if (this.isOfFrames && inView?.weight > 100)
      most = Math.min(most, 3 * Math.max(p99, inView.mean));
    return {bottom, top: most > 0 ? roundUp(most, AXIS_STEPS) : bottom ? 0 : 1};
  }

  decode(timeline) {
    const plot = new Plot(timeline.bytes, this.row.plot, this.isOfFrames, timeline.whole);
    if (this.row.plot.averaged)
      this.slowFrames.forEach(frame => plot.restoreFrame(frame.time_ns, frame.end_ns, frame.value));
    return plot;
  }

  draw(timeline) {
    this.plot ??= this.decode(timeline);
    const {width, view} = timeline, height = this.lane.clientHeight;
    this.inView = this.plot.tally(view.begin, view.end);
    const {bottom, top} = this.axisFor(this.inView);
    this.scale.textContent = !this.inView ? ''
      : (bottom ? `${formatNumber(bottom)} to ` : '') + this.format(top, 4);
    const {averaged, step_ns} = this.row.plot;
    const showsSteps = averaged && step_ns > 2 * timeline.length / width;
    this.remark.textContent = !this.plot.stretches.length ? 'never had a value'
      : !showsSteps ? '' : `averaged over ${formatDuration(step_ns)}` +
        (this.slowFrames.length ? ', but for the slowest frames' : '');
    this.showReading();

    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = this.canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    const y = value => height - 0.5 -
      (height - TOP_MARGIN) * (Math.min(value, top) - bottom) / (top - bottom);
    this.drawGuides(pen, timeline, height);
    // A column more on each side keeps the line from dropping where only the view ends.
    const columns = Array.from({length: width + 2}, (_, x) => this.tallyAt(timeline, x - 1));
    pen.translate(-1, 0);
    this.drawGaps(pen, columns, height);
    this.drawValues(pen, columns, y);
    pen.fillStyle = cssColor('alarm');
    columns.forEach((column, x) => column?.max > top * 1.001 && pen.fillRect(x - 1, 0, 3, 4));
    for (const {time_ns, end_ns, isHitch} of this.slowFrames) {
      const left = timeline.xOf(time_ns);
      if (isHitch) pen.fillRect(left, height - 3, Math.max(timeline.xOf(end_ns) - left, 3), 3);
    }
  }

  release() {
    this.canvas.width = this.canvas.height = 0;
  }

  tallyAt(timeline, x) {
    return this.plot.tally(timeline.timeAt(x), timeline.timeAt(x + 1));
  }

  drawGuides(pen, timeline, height) {
    const drawLines = (times, color, dashes) => {
      pen.beginPath();
      for (const time of times) {
        pen.moveTo(Math.floor(timeline.xOf(time)) + 0.5, 0);
        pen.lineTo(Math.floor(timeline.xOf(time)) + 0.5, height);
      }
      pen.setLineDash(dashes);
      pen.strokeStyle = cssColor(color);
      pen.stroke();
    };
    drawLines(timeline.ticks, 'rule', []);
    drawLines(timeline.findings.map(finding => finding.time_ns), 'alarm', [3, 3]);
    pen.setLineDash([]);
  }

  // A gap is hatched. One that is narrower than a pixel leaves a notch at the top. The time
  // between frames is no gap.
  drawGaps(pen, columns, height) {
    const gaps = new Path2D();
    pen.fillStyle = pen.strokeStyle = cssColor('faint');
    columns.forEach((column, x) => {
      if (!column && !this.isOfFrames) gaps.rect(x, 0, 1, height);
      else if (column?.hasHole) pen.fillRect(x, 0, 1, 3);
    });
    pen.save();
    pen.clip(gaps);
    pen.beginPath();
    for (let x = -height; x < columns.length; x += 6) {
      pen.moveTo(x, height);
      pen.lineTo(x + height, 0);
    }
    pen.globalAlpha = 0.35;
    pen.stroke();
    pen.restore();
  }

  // A filled step line of the mean, which drops to zero wherever the data ends. Behind it is the
  // range of each pixel's values, so that no spike or dip is averaged away.
  drawValues(pen, columns, y) {
    const line = new Path2D(), range = new Path2D();
    for (let x = 0; x <= columns.length; x++) {
      const column = columns[x], before = columns[x - 1];
      if (column && !before) line.moveTo(x, y(0));
      if (before && !column) line.lineTo(x, y(0));
      if (!column) continue;
      line.lineTo(x, y(column.mean));
      line.lineTo(x + 1, y(column.mean));
      range.rect(x, y(column.max), 1, y(column.min) - y(column.max));
    }
    pen.fillStyle = pen.strokeStyle = cssColor(this.color);
    pen.lineJoin = 'round';
    pen.globalAlpha = 0.18;
    pen.fill(line);
    pen.globalAlpha = 0.45;
    pen.fill(range);
    pen.globalAlpha = 1;
    pen.stroke(line);
  }

  // The value under the pointer, or else the figures of what is in view.
  showReading(timeline, x) {
    const tally = timeline ? this.tallyAt(timeline, x) : this.inView;
    this.reading.textContent = !tally ? 'no data'
      : timeline || tally.min == tally.max ? this.format(tally.mean, 4)
      : `avg ${formatNumber(tally.mean)}, max ${this.format(tally.max)}`;
  }

  // Highlights the span at a pixel, and returns the lines that describe it.
  hover(timeline, x) {
    const tally = this.tallyAt(timeline, x), time = timeline.timeAt(x + 0.5);
    const faint = text => element('span.faint', text);
    const reasons = () => timeline.gapsAt(this.row.gpu_id, x).map(faint);
    this.highlight.hidden = !tally;
    if (!tally)
      return [this.name, element('b', 'No data'), faint(timeline.moment(time)), ...reasons()];

    const left = Math.max(timeline.xOf(tally.begin), 0);
    const right = Math.min(timeline.xOf(tally.end), timeline.width);
    Object.assign(this.highlight.style, {left: `${left}px`, width: `${right - left}px`});
    const isMixed = tally.min < tally.max, frames = Math.max(Math.ceil(tally.weight - 1e-3), 2);
    const note = this.isOfFrames ? ` weighted average of ${frames} frames` : ' weighted average';
    return [
      this.name,
      element('span', element('b', this.format(tally.mean, 4)), isMixed && note),
      isMixed && `from ${formatNumber(tally.min, 4)} to ${this.format(tally.max, 4)}`,
      faint(`${timeline.moment(tally.begin)}, for ${formatDuration(tally.end - tally.begin)}`),
      tally.isAveraged && faint('The page keeps no finer detail here; report --from and --to does'),
      ...tally.hasHole ? [faint('Part of this time has no data'), ...reasons()] : [],
    ];
  }
}
