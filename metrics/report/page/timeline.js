// The time axis that all tracks share, and the view of it.

const LEAST_VIEW_NS = 100e3;
const TICK_PIXELS = 85;
const CLOCK_STEPS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map(seconds => seconds * 1e9);

class Timeline {
  // `groups` is a list of {title, isOpen, tracks}.
  constructor(summary, bytes, groups) {
    const {from_ns, duration_ns} = summary.recording;
    Object.assign(this, {summary, bytes, groups, findings: summary.findings, visible: new Set()});
    this.whole = {begin: from_ns, end: from_ns + Math.max(duration_ns, 1)};
    this.view = this.whole;
    byId('timeline').hidden = false;
    this.addGroups(groups);
    this.showLinkedView();
    addEventListener('hashchange', () => this.showLinkedView());
    addEventListener('beforeprint', () => this.drawForPaper());
    addEventListener('afterprint', () => this.drawForScreen());
    matchMedia('(prefers-color-scheme: dark)').onchange = () => this.draw();
    new ResizeObserver(() => this.draw()).observe(byId('axis'));
  }

  get length() { return this.view.end - this.view.begin; }
  timeAt(x) { return this.view.begin + this.length * x / this.width; }
  xOf(time) { return (time - this.view.begin) / this.length * this.width; }
  moment(time) { return formatMoment(time, this.length / this.width); }

  // There may be thousands of tracks, so only those near the screen have pixels.
  addGroups(groups) {
    const observer = new IntersectionObserver(entries => {
      for (const {target: {track}, isIntersecting} of entries) {
        this.visible[isIntersecting ? 'add' : 'delete'](track);
        if (isIntersecting) track.draw(this);
        else if (!this.isPrinting) track.release();
      }
    }, {rootMargin: '600px'});
    for (const group of groups) {
      const count = !group.isOpen && ` · ${formatCount(group.tracks.length, 'track')}`;
      group.node = element('details', {open: group.isOpen}, element('summary', group.title, count),
                           group.tracks.map(track => track.node));
      byId('groups').append(group.node);
    }
    this.tracks = groups.flatMap(group => group.tracks);
    this.tracks.forEach(track => observer.observe(track.node));
  }

  // Keeps the tracks whose name, key or group has the text in it, and their rows of statistics.
  filter(text) {
    const wanted = text.trim().toLowerCase();
    for (const {node, title, tracks, isOpen, table} of this.groups) {
      for (const track of tracks)
        track.node.hidden =
          !`${title} ${track.name} ${track.row.key ?? ''}`.toLowerCase().includes(wanted);
      node.hidden = tracks.every(track => track.node.hidden);
      node.open = isOpen || wanted != '';
      table?.showRows(wanted ? i => !tracks[i].node.hidden : null);
    }
    byId('no-match').hidden = this.groups.some(group => !group.node.hidden);
    byId('no-match').textContent = `No track matches “${text.trim()}”.`;
  }

  // The address ends in the view, as "#640.5,652" or "#10:40,10:52", so that a link can point at
  // it. One time alone stands for the second around it.
  showLinkedView() {
    const times = location.hash.slice(1).replace(/%3A/gi, ':').split(/,|%2C/i).map(parseMoment);
    const [begin, end] = times.length == 1 ? [times[0] - 0.5e9, times[0] + 0.5e9] : times;
    if (!(begin < end && Number.isFinite(end - begin))) return this.showAll();
    this.show(begin, end - begin);
    requestAnimationFrame(() => byId('timeline').scrollIntoView());
  }

  // The address of the view.
  link() {
    const seconds = [this.view.begin, this.view.end].map(ns => Number((ns / 1e9).toFixed(6)));
    const isPart = this.length < this.whole.end - this.whole.begin;
    return location.href.split('#')[0] + (isPart ? `#${seconds}` : '');
  }

  showAll() {
    this.show(this.whole.begin, Infinity);
  }

  show(begin, length) {
    const wholeLength = this.whole.end - this.whole.begin;
    length = clamp(length, LEAST_VIEW_NS, wholeLength);
    begin = clamp(begin, this.whole.begin, this.whole.end - length);
    this.view = {begin, end: begin + length};
    this.leave();
    this.draw();

    // Browsers limit how often the address may change.
    clearTimeout(this.linkTimer);
    if (this.link() != location.href)
      this.linkTimer = setTimeout(() => history.replaceState(null, '', this.link()), 200);
  }

  zoom(factor, x = this.width / 2) {
    const length = Math.max(this.length * factor, LEAST_VIEW_NS);
    this.show(this.timeAt(x) - length * x / this.width, length);
  }

  pan(pixels) {
    this.show(this.timeAt(pixels), this.length);
  }

  // Goes to a moment as a link does, so that Back returns. A track that is given gets the focus.
  reveal(time, length, track) {
    history.replaceState(null, '', this.link());
    if (byId('filter').value) this.filter(byId('filter').value = '');
    this.show(time - length / 2, length);
    if (this.link() != location.href) history.pushState(null, '', this.link());
    byId('timeline').scrollIntoView();
    if (!track) return;
    track.node.closest('details').open = true;
    track.node.focus();
    this.readAt(track, this.xOf(time));
  }

  // Every track that shows gets pixels, and each group an axis, since it may start a sheet.
  drawForPaper() {
    this.isPrinting = true;
    document.documentElement.classList.add('printing');
    this.leave();
    this.draw();
    this.groups.filter(({node}) => node.open && !node.hidden).forEach(({node, tracks}, i) => {
      tracks.forEach(track => track.node.hidden || track.draw(this));
      if (i > 0)
        node.firstChild.after(element('div.printed-axis.row', element('div'),
                                      element('div.axis.lane', this.tickLabels())));
    });
  }

  drawForScreen() {
    this.isPrinting = false;
    document.documentElement.classList.remove('printing');
    document.querySelectorAll('.printed-axis').forEach(axis => axis.remove());
    this.tracks.forEach(track => this.visible.has(track) || track.release());
    this.draw();
  }

  draw() {
    const {view, whole} = this, wholeLength = whole.end - whole.begin;
    this.width = Math.max(byId('axis').clientWidth, 1);
    const [from, to] = [view.begin, view.end].map(time => formatMoment(time, this.length / 100));
    byId('view').textContent = `${from} – ${to}`;
    byId('view-length').textContent = formatDuration(this.length);
    Object.assign(byId('thumb').style, {left: percent((view.begin - whole.begin) / wholeLength),
                                        width: percent(this.length / wholeLength)});
    this.drawAxis();
    this.drawEvents();
    this.visible.forEach(track => track.draw(this));
  }

  drawAxis() {
    const least = this.length * TICK_PIXELS / this.width;
    const step = least <= 5e9 ? roundUp(least, [1, 2, 5])
      : CLOCK_STEPS.find(step => step >= least) ?? 3600e9 * roundUp(least / 3600e9, [1, 2, 5]);
    const first = Math.ceil(this.view.begin / step), last = Math.floor(this.view.end / step);
    this.ticks = Array.from({length: last - first + 1}, (_, i) => (first + i) * step);
    this.tickStep = step;
    byId('axis').replaceChildren(...this.tickLabels());
  }

  // Places are shares of the width, so that they stretch with the tracks on any paper.
  tickLabels() {
    return this.ticks.filter(time => this.xOf(time) < this.width - 60).map(time => element(
      'span', {style: {left: percent(this.xOf(time) / this.width)}},
      formatMoment(time, this.tickStep)));
  }

  drawEvents() {
    const isInView = ({time_ns}) => time_ns >= this.view.begin && time_ns <= this.view.end;
    const pixelOf = mark => Math.min(Math.floor(this.xOf(mark.time_ns)), this.width - 2);
    const share = pixels => percent(pixels / this.width);
    // One mark stands for those on its pixel, and its name has the room up to the next.
    const marks = [...new Map(this.summary.marks.filter(isInView).map(m => [pixelOf(m), m]))];
    byId('events').replaceChildren(
      ...marks.map(([x, mark], i) => element(`span.mark.${mark.kind}`, {
        title: mark.name,
        style: {left: share(x), maxWidth: share((marks[i + 1]?.[0] ?? this.width) - x)},
      }, mark.name)),
      ...this.findings.flatMap((finding, i) => !isInView(finding) ? [] : element('span.number', {
        title: finding.text, style: {left: share(clamp(pixelOf(finding), 9, this.width - 9))},
      }, i + 1)));
  }

  // The reasons that the recorder gave for the gaps of a GPU at a pixel.
  gapsAt(gpuId, x) {
    const {gaps, gap_spans: spans} = this.summary, found = new Set();
    for (let i = 0; i < spans.length; i += 3) {
      const gap = gaps[spans[i]];
      const overlaps = spans[i + 1] < this.timeAt(x + 1) && spans[i + 2] > this.timeAt(x);
      if (overlaps && (gap.gpu_id ?? gpuId) == gpuId) found.add(`${gap.source}: ${gap.reason}`);
    }
    return [...found];
  }

  // Puts the cursor at a pixel. The track, if any, is described next to `place`, or else below it.
  readAt(track, pixel, place) {
    this.leave();
    const x = this.hoverX = clamp(Math.floor(pixel), 0, this.width - 1);
    Object.assign(byId('cursor'), {hidden: false}).style.left = `${x}px`;
    if (track && !this.visible.has(track)) {
      this.visible.add(track);
      track.draw(this);
    }
    this.visible.forEach(each => each.showReading(this, x));
    if (!track) return;
    const {left, bottom} = track.lane.getBoundingClientRect();
    showTooltip(place ?? {clientX: left + x, clientY: bottom - 12}, track.hover(this, x));
  }

  leave() {
    this.hoverX = undefined;
    byId('cursor').hidden = true;
    hideTooltip();
    for (const track of this.visible) {
      track.highlight.hidden = true;
      track.showReading();
    }
  }
}
