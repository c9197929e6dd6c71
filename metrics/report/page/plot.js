// One series over time, from the bytes that plots.h describes. Times are nanoseconds.

const HAS_RANGE = 1, HAS_WEIGHT = 2;

function decodeBase64(text) {
  const binary = atob(text), bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return new DataView(bytes.buffer);
}

class Plot {
  constructor(bytes, place, isOfFrames, whole) {
    this.isOfFrames = isOfFrames;
    this.stretches = [];
    let at = place.begin, steps = 0;
    const varint = () => {
      for (let value = 0, scale = 1; ; scale *= 128) {
        const byte = bytes.getUint8(at++);
        value += (byte & 127) * scale;
        if (byte < 128) return value;
      }
    };
    const float = () => bytes.getFloat32((at += 4) - 4, true);
    const advance = count =>
      clamp(place.start_ns + (steps += count) * place.step_ns, whole.begin, whole.end);

    while (at < place.end) {
      const head = varint();
      const begin = advance(Math.floor(head / 4)), end = advance(varint()), mean = float();
      const [min, max] = head & HAS_RANGE ? [float(), float()] : [mean, mean];
      const weight = head & HAS_WEIGHT ? float() : isOfFrames ? 1 : end - begin || 1;
      const isPartial = !isOfFrames && Boolean(head & HAS_WEIGHT);
      const last = this.stretches.at(-1);
      const continues = last?.end == begin && last.min == max && last.max == min;
      if (continues && !isOfFrames && !isPartial && !last.isPartial)
        Object.assign(last, {end, weight: last.weight + weight});
      else
        this.stretches.push({begin, end, mean, min, max, weight, isPartial,
                             isAveraged: place.averaged && min < max});
    }
  }

  // Takes a frame out of the steps that it was averaged into, and gives it a stretch of its own.
  restoreFrame(begin, end, value) {
    const all = this.stretches, first = this.search(begin);
    let count = 0;
    while (all[first + count]?.begin < end) count++;
    if (!count) return;
    const rest = (step, from, to) => {
      if (from >= to) return [];
      const overlap = Math.max(Math.min(step.end, end) - Math.max(step.begin, begin), 0);
      const share = overlap / (end - begin), weight = step.weight - share;
      if (weight < 1e-4) return [];
      const mean = clamp((step.mean * step.weight - value * share) / weight, step.min, step.max);
      return {...step, begin: from, end: to, mean,
              max: step.max == Math.fround(value) ? mean : step.max,
              weight: weight * (to - from) / (step.end - step.begin - overlap)};
    };
    const before = all[first], after = all[first + count - 1];
    all.splice(first, count, ...[
      rest(before, before.begin, begin),
      {begin, end, mean: value, min: value, max: value, weight: 1},
      rest(after, end, after.end),
    ].flat());
  }

  // The index of the first stretch that reaches past a time, or is an instant at it.
  search(time) {
    let low = 0, high = this.stretches.length;
    while (low < high) {
      const middle = (low + high) >> 1, {begin, end} = this.stretches[middle];
      if (end > time || begin >= time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  // What the series did in a span, or null. One stretch alone gives its own bounds and weight.
  tally(begin, end) {
    const all = this.stretches, first = this.search(begin);
    let min = Infinity, max = -Infinity, sum = 0, weight = 0, hasHole = false, i = first;
    for (; i < all.length && all[i].begin < end; i++) {
      const stretch = all[i], length = stretch.end - stretch.begin;
      const overlap = Math.min(stretch.end, end) - Math.max(stretch.begin, begin);
      const share = stretch.weight * (length ? overlap / length : 1);
      min = Math.min(min, stretch.min);
      max = Math.max(max, stretch.max);
      sum += stretch.mean * share;
      weight += share;
      hasHole ||= i > 0 && (stretch.begin > Math.max(all[i - 1].end, begin) ||
                            stretch.isPartial && i + 1 < all.length);
    }
    hasHole &&= !this.isOfFrames;
    if (i - first <= 1) return i == first ? null : {...all[first], hasHole};
    return {begin, end, min, max, mean: sum / weight, weight, hasHole};
  }
}
