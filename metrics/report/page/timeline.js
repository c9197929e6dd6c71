// The time axis that all tracks share, and what moves it.

const LEAST_VIEW_NS = 100e3;
const TICK_PIXELS = 85;
const TAP_PIXELS = 8;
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
    this.listenToPointer();
    this.listenToTouch();
    this.listenToControls();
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
  pointerX(event) { return event.clientX - byId('axis').getBoundingClientRect().left; }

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

  hover(event) {
    if (!event.target.closest('.lane')) return this.leave();
    this.readAt(event.target.closest('.track')?.track, this.pointerX(event),
                event.pointerType == 'touch' ? null : event);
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

  // Calls `move` with the pointer's x until it is let go, and then `finish`.
  drag(event, move, finish) {
    const node = byId('lanes'), listening = new AbortController(), {signal} = listening;
    node.setPointerCapture(event.pointerId);
    node.addEventListener('pointermove', next => move(this.pointerX(next)), {signal});
    node.addEventListener('lostpointercapture', () => {
      listening.abort();
      finish?.();
    }, {signal});
  }

  dragSelection(event) {
    const start = this.pointerX(event), box = byId('selection');
    let left = start, right = start;
    this.drag(event, x => {
      [left, right] = [Math.max(Math.min(start, x), 0), Math.min(Math.max(start, x), this.width)];
      Object.assign(box.style, {left: `${left}px`, width: `${right - left}px`});
      box.hidden = false;
    }, () => {
      box.hidden = true;
      if (right - left > 4) this.show(this.timeAt(left), this.timeAt(right) - this.timeAt(left));
    });
  }

  dragView(event) {
    const held = this.timeAt(this.pointerX(event));
    this.drag(event, x => this.show(held - this.length * x / this.width, this.length));
  }

  dragThumb(event) {
    const {begin, end} = this.whole, timeAt = x => begin + (end - begin) * x / this.width;
    const held = timeAt(this.pointerX(event)) - this.view.begin;
    const offset = event.target == byId('thumb') ? held : this.length / 2;
    const move = x => this.show(timeAt(x) - offset, this.length);
    move(this.pointerX(event));
    this.drag(event, move);
  }

  listenToPointer() {
    const lanes = byId('lanes');
    lanes.onpointermove = event => event.pointerType == 'touch' || this.hover(event);
    lanes.onpointerleave = event => event.pointerType == 'touch' || this.leave();
    lanes.ondblclick = event => event.target.closest('summary') || this.showAll();
    lanes.onpointerdown = event => {
      if (event.button != 0) return;
      if (event.target.closest('#overview')) this.dragThumb(event);
      else if (!event.target.closest('.lane') || event.pointerType == 'touch') return;
      else if (event.shiftKey) this.dragView(event);
      else this.dragSelection(event);
    };
    // A plain turn of the wheel still scrolls the page. A pinch arrives as Ctrl with the wheel.
    lanes.addEventListener('wheel', event => {
      const {deltaX, deltaY} = event;
      if (event.ctrlKey || event.metaKey)
        this.zoom(1.01 ** clamp(deltaY, -40, 40), clamp(this.pointerX(event), 0, this.width));
      else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) this.pan(deltaX || deltaY);
      else return;
      event.preventDefault();
      this.hover(event);
    }, {passive: false});
  }

  // A tap reads a value. Once fingers move, each keeps the time under it: one pans and two zoom.
  listenToTouch() {
    const fingers = new Map();
    let isMoving = false;
    const hold = () => fingers.forEach(finger => finger.time = this.timeAt(finger.x));
    addEventListener('pointerdown', event => {
      if (event.pointerType != 'touch') return;
      this.hover(event);
      if (!event.target.closest('.lane')) return;
      fingers.set(event.pointerId, {x: this.pointerX(event)});
      isMoving = fingers.size > 1;
      hold();
    }, {capture: true});
    addEventListener('pointermove', event => {
      const finger = fingers.get(event.pointerId), x = this.pointerX(event);
      if (!finger || !(isMoving ||= Math.abs(x - finger.x) > TAP_PIXELS)) return;
      finger.x = x;
      const [a, b] = fingers.values();
      const pinched = b && this.width * Math.abs((b.time - a.time) / (b.x - a.x));
      const length = pinched > 0 && pinched < Infinity ? pinched : this.length;
      this.show(a.time - length * a.x / this.width, length);
    });
    addEventListener('pointerup', event => fingers.delete(event.pointerId) && hold());
    addEventListener('pointercancel', event => fingers.delete(event.pointerId) && this.leave());
  }

  // Moves the cursor to the next sample, or a pixel if that is further. At an edge the view pans.
  stepCursor(track, direction, isFast) {
    if (this.hoverX == null) return this.readAt(track, this.width / 2);
    const tally = track.tallyAt(this, this.hoverX);
    const pastSample = tally && direction > 0 ? Math.ceil(this.xOf(tally.end) - 1e-6)
      : tally ? Math.floor(this.xOf(tally.begin) + 1e-6) - 1 : this.hoverX;
    const pixels = isFast ? this.width / 10 : Math.max(Math.abs(pastSample - this.hoverX), 1);
    const time = this.timeAt(this.hoverX + 0.5 + direction * pixels);
    if (time < this.view.begin || time > this.view.end)
      this.show(time - this.length / 2, this.length);
    this.readAt(track, this.xOf(time));
  }

  focusNeighbour(track, direction, x) {
    const shown = this.groups.filter(({node}) => node.open).flatMap(group => group.tracks)
      .filter(each => !each.node.hidden);
    const next = shown[shown.indexOf(track) + direction] ?? track;
    next.node.focus();
    this.readAt(next, x ?? this.width / 2);
  }

  pressKey(event) {
    if (event.key == 'Tab') this.leave();
    if (event.target == byId('filter') || event.ctrlKey || event.metaKey || event.altKey) return;
    const x = this.hoverX, {track} = event.target;
    const moveView = {
      KeyW: () => this.zoom(0.8, x), KeyA: () => this.pan(-this.width / 10),
      KeyS: () => this.zoom(1.25, x), KeyD: () => this.pan(this.width / 10),
    }[event.code];
    const moveCursor = track && {
      ArrowLeft: () => this.stepCursor(track, -1, event.shiftKey),
      ArrowRight: () => this.stepCursor(track, 1, event.shiftKey),
      ArrowUp: () => this.focusNeighbour(track, -1, x),
      ArrowDown: () => this.focusNeighbour(track, 1, x),
      Escape: () => this.leave(),
    }[event.key];
    if (moveView) {
      moveView();
      if (x != null) this.readAt(track, x);
    } else if (moveCursor) {
      moveCursor();
      event.preventDefault();
    }
  }

  listenToControls() {
    byId('filter').oninput = ({target}) => this.filter(target.value);
    byId('zoom-in').onclick = () => this.zoom(0.5);
    byId('zoom-out').onclick = () => this.zoom(2);
    byId('zoom-all').onclick = () => this.showAll();
    addEventListener('keydown', event => this.pressKey(event));
    // A reading that no pointer holds would stay in place while the page scrolls away.
    addEventListener('wheel', hideTooltip, {capture: true, passive: true});
  }
}
