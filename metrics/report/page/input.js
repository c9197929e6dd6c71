// Turns the mouse, fingers and keys into moves of the timeline's view and cursor.

const TAP_PIXELS = 8;

const pointerX = event => event.clientX - byId('axis').getBoundingClientRect().left;

function hover(timeline, event) {
  if (!event.target.closest('.lane')) return timeline.leave();
  timeline.readAt(event.target.closest('.track')?.track, pointerX(event),
                  event.pointerType == 'touch' ? null : event);
}

// Calls `move` with the pointer's x until it is let go, and then `finish`.
function drag(event, move, finish) {
  const node = byId('lanes'), listening = new AbortController(), {signal} = listening;
  node.setPointerCapture(event.pointerId);
  node.addEventListener('pointermove', next => move(pointerX(next)), {signal});
  node.addEventListener('lostpointercapture', () => {
    listening.abort();
    finish?.();
  }, {signal});
}

function dragSelection(timeline, event) {
  const start = pointerX(event), box = byId('selection');
  let left = start, right = start;
  drag(event, x => {
    [left, right] = [Math.max(Math.min(start, x), 0), Math.min(Math.max(start, x), timeline.width)];
    Object.assign(box.style, {left: `${left}px`, width: `${right - left}px`});
    box.hidden = false;
  }, () => {
    box.hidden = true;
    const begin = timeline.timeAt(left);
    if (right - left > 4) timeline.show(begin, timeline.timeAt(right) - begin);
  });
}

function dragView(timeline, event) {
  const held = timeline.timeAt(pointerX(event));
  drag(event, x => timeline.show(held - timeline.length * x / timeline.width, timeline.length));
}

function dragThumb(timeline, event) {
  const {begin, end} = timeline.whole, timeAt = x => begin + (end - begin) * x / timeline.width;
  const held = timeAt(pointerX(event)) - timeline.view.begin;
  const offset = event.target == byId('thumb') ? held : timeline.length / 2;
  const move = x => timeline.show(timeAt(x) - offset, timeline.length);
  move(pointerX(event));
  drag(event, move);
}

function listenToPointer(timeline) {
  const lanes = byId('lanes');
  lanes.onpointermove = event => event.pointerType == 'touch' || hover(timeline, event);
  lanes.onpointerleave = event => event.pointerType == 'touch' || timeline.leave();
  lanes.ondblclick = event => event.target.closest('summary') || timeline.showAll();
  lanes.onpointerdown = event => {
    if (event.button != 0) return;
    if (event.target.closest('#overview')) dragThumb(timeline, event);
    else if (!event.target.closest('.lane') || event.pointerType == 'touch') return;
    else if (event.shiftKey) dragView(timeline, event);
    else dragSelection(timeline, event);
  };
  // A plain turn of the wheel still scrolls the page. A pinch arrives as Ctrl with the wheel.
  lanes.addEventListener('wheel', event => {
    const {deltaX, deltaY} = event;
    if (event.ctrlKey || event.metaKey)
      timeline.zoom(1.01 ** clamp(deltaY, -40, 40), clamp(pointerX(event), 0, timeline.width));
    else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) timeline.pan(deltaX || deltaY);
    else return;
    event.preventDefault();
    hover(timeline, event);
  }, {passive: false});
}

// A tap reads a value. Once fingers move, each keeps the time under it: one pans and two zoom.
function listenToTouch(timeline) {
  const fingers = new Map();
  let isMoving = false;
  const hold = () => fingers.forEach(finger => finger.time = timeline.timeAt(finger.x));
  addEventListener('pointerdown', event => {
    if (event.pointerType != 'touch') return;
    hover(timeline, event);
    if (!event.target.closest('.lane')) return;
    fingers.set(event.pointerId, {x: pointerX(event)});
    isMoving = fingers.size > 1;
    hold();
  }, {capture: true});
  addEventListener('pointermove', event => {
    const finger = fingers.get(event.pointerId), x = pointerX(event);
    if (!finger || !(isMoving ||= Math.abs(x - finger.x) > TAP_PIXELS)) return;
    finger.x = x;
    const [a, b] = fingers.values();
    const pinched = b && timeline.width * Math.abs((b.time - a.time) / (b.x - a.x));
    const length = pinched > 0 && pinched < Infinity ? pinched : timeline.length;
    timeline.show(a.time - length * a.x / timeline.width, length);
  });
  addEventListener('pointerup', event => fingers.delete(event.pointerId) && hold());
  addEventListener('pointercancel', event => fingers.delete(event.pointerId) && timeline.leave());
}

// Moves the cursor to the next sample, or a pixel if that is further. At an edge the view pans.
function stepCursor(timeline, track, direction, isFast) {
  if (timeline.hoverX == null) return timeline.readAt(track, timeline.width / 2);
  const tally = track.tallyAt(timeline, timeline.hoverX);
  const pastSample = tally && direction > 0 ? Math.ceil(timeline.xOf(tally.end) - 1e-6)
    : tally ? Math.floor(timeline.xOf(tally.begin) + 1e-6) - 1 : timeline.hoverX;
  const pixels = isFast ? timeline.width / 10 : Math.max(Math.abs(pastSample - timeline.hoverX), 1);
  const time = timeline.timeAt(timeline.hoverX + 0.5 + direction * pixels);
  if (time < timeline.view.begin || time > timeline.view.end)
    timeline.show(time - timeline.length / 2, timeline.length);
  timeline.readAt(track, timeline.xOf(time));
}

function focusNeighbour(timeline, track, direction, x) {
  const shown = timeline.groups.filter(({node}) => node.open).flatMap(group => group.tracks)
    .filter(each => !each.node.hidden);
  const next = shown[shown.indexOf(track) + direction] ?? track;
  next.node.focus();
  timeline.readAt(next, x ?? timeline.width / 2);
}

function pressKey(timeline, event) {
  if (event.key == 'Tab') timeline.leave();
  if (event.target == byId('filter') || event.ctrlKey || event.metaKey || event.altKey) return;
  const x = timeline.hoverX, {track} = event.target;
  const moveView = {
    KeyW: () => timeline.zoom(0.8, x), KeyA: () => timeline.pan(-timeline.width / 10),
    KeyS: () => timeline.zoom(1.25, x), KeyD: () => timeline.pan(timeline.width / 10),
  }[event.code];
  const moveCursor = track && {
    ArrowLeft: () => stepCursor(timeline, track, -1, event.shiftKey),
    ArrowRight: () => stepCursor(timeline, track, 1, event.shiftKey),
    ArrowUp: () => focusNeighbour(timeline, track, -1, x),
    ArrowDown: () => focusNeighbour(timeline, track, 1, x),
    Escape: () => timeline.leave(),
  }[event.key];
  if (moveView) {
    moveView();
    if (x != null) timeline.readAt(track, x);
  } else if (moveCursor) {
    moveCursor();
    event.preventDefault();
  }
}

function listenToInput(timeline) {
  listenToPointer(timeline);
  listenToTouch(timeline);
  byId('filter').oninput = ({target}) => timeline.filter(target.value);
  byId('zoom-in').onclick = () => timeline.zoom(0.5);
  byId('zoom-out').onclick = () => timeline.zoom(2);
  byId('zoom-all').onclick = () => timeline.showAll();
  addEventListener('keydown', event => pressKey(timeline, event));
  // A reading that no pointer holds would stay in place while the page scrolls away.
  addEventListener('wheel', hideTooltip, {capture: true, passive: true});
}
