// Elements and wording. Text from the trace only ever becomes text nodes.

const byId = id => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = share => `${100 * share}%`;

// element('div.row', {title: 'x'}, child, 'text'). Children that are null or false are left out.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.className = classes.join(' ');
  if (children[0]?.constructor === Object) {
    const {style, ...properties} = children.shift();
    Object.assign(node, properties);
    Object.assign(node.style, style);
  }
  for (const child of children.flat())
    if (child != null && child !== false) node.append(child);
  return node;
}

function formatNumber(value, digits = 3) {
  if (!Number.isFinite(value)) return '–';
  const size = Math.abs(value);
  return size >= 10 ** (digits - 1) && size < 1e9 ? value.toFixed(0)
                                                  : String(Number(value.toPrecision(digits)));
}

const formatQuantity = (value, unit, digits) => `${formatNumber(value, digits)} ${unit}`.trim();
const formatCount = (count, noun) =>
  `${count.toLocaleString('en')} ${noun}${count == 1 ? '' : 's'}`;
const programName = row => row.process?.replace(/^\.{0,2}\/(.*\/)?(?=.)/, '');
const formatProcess = row => row.process ? `${programName(row)} (${row.pid})` : `pid ${row.pid}`;

// "1.5 M" or "20 MB". A unit that has a prefix already gets no other.
function formatLarge(value, unit = '') {
  const prefixes = unit.length > 1 ? [] : [[1e9, 'G'], [1e6, 'M'], [1e3, 'k']];
  const [size, prefix] = prefixes.find(([least]) => value >= least) ?? [1, ''];
  return formatQuantity(value / size, prefix + unit);
}

function formatDuration(ns) {
  const units = [[7200e9, 3600e9, 'h'], [120e9, 60e9, 'min'], [1e9, 1e9, 's'], [1e6, 1e6, 'ms']];
  const [, size, unit] = units.find(([least]) => ns >= least) ?? [0, 1e3, 'µs'];
  return formatQuantity(ns / size, unit);
}

// "10:40", as --from takes it, with as many decimals as tell apart times `stepNs` apart.
function formatMoment(ns, stepNs) {
  const decimals = clamp(Math.ceil(9 - Math.log10(stepNs) - 1e-9), 0, 6);
  const total = Number((Math.max(ns, 0) / 1e9).toFixed(decimals));
  const minutes = Math.floor(total / 60);
  const seconds = (total % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, '0');
  if (minutes < 60) return `${minutes}:${seconds}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}:${seconds}`;
}

// Nanoseconds from seconds, "10:40" or "1:10:40". Anything else is NaN.
const parseMoment = text => /^(\d+:){0,2}\d*\.?\d+$/.test(text)
  ? 1e9 * text.split(':').reduce((seconds, part) => 60 * seconds + Number(part), 0) : NaN;

// The least of `steps` times a power of ten that is not below a positive value.
function roundUp(value, steps) {
  const power = 10 ** Math.floor(Math.log10(value));
  // Values arrive as single-precision numbers, which may lie just above a round one.
  return power * (steps.find(step => step * power >= value * (1 - 1e-6)) ?? 10);
}

function showTooltip(event, ...lines) {
  const tooltip = byId('tooltip');
  tooltip.replaceChildren(...lines.flat().filter(Boolean).map(line => element('div', line)));
  tooltip.hidden = false;
  const place = (at, size, room) => at + 16 + size < room ? at + 16 : Math.max(at - 12 - size, 0);
  tooltip.style.left = `${place(event.clientX, tooltip.offsetWidth, innerWidth)}px`;
  tooltip.style.top = `${place(event.clientY, tooltip.offsetHeight, innerHeight)}px`;
}

function hideTooltip() {
  byId('tooltip').hidden = true;
}
