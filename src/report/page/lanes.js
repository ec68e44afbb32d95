// One thread's row of the timeline. Its spans are calls, or several short ones together. Times are in nanoseconds.

class Lane {
  /** @param {Timeline} timeline @param {{label: string, spans: number[]}} data in the form of html.cpp's Lane */
  constructor(timeline, {label, spans}) {
    this.timeline = timeline;
    this.label = label;
    this.spans = spans;
    this.length = spans.length / 6;
    this.ends = new Float64Array(this.length);
    this.colours = new Uint8Array(this.length);
    for (let i = 0, now = 0; i < this.length; i++) {
      this.ends[i] = now += spans[6 * i] + spans[6 * i + 1];
      this.colours[i] = colours.get(timeline.sites[spans[6 * i + 2]][0]) ?? otherColour;
    }
  }

  /** @param {number} i */
  start(i) { return this.ends[i] - this.spans[6 * i + 1]; }

  /** The first span that ends at or after the moment.
   * @param {number} moment */
  firstAt(moment) {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] < moment) low = middle + 1; else high = middle;
    }
    return low;
  }

  /** The span that takes most of that time, or -1.
   * @param {number} from @param {number} to */
  longestIn(from, to) {
    let [found, most] = [-1, -1];
    for (let i = this.firstAt(from); i < this.length && this.start(i) <= to; i++) {
      const overlap = Math.min(this.ends[i], to) - Math.max(this.start(i), from);
      if (overlap > most) [found, most] = [i, overlap];
    }
    return found;
  }

  /** Adds the part of each pixel that each colour takes.
   * @param {Float32Array} shares @param {number} from @param {number} pixel its length in time */
  addShares(shares, from, pixel) {
    const width = shares.length / palette.length;
    for (let i = this.firstAt(from); i < this.length && this.start(i) < from + width * pixel; i++) {
      const [left, right] = [Math.max((this.start(i) - from) / pixel, 0), Math.min((this.ends[i] - from) / pixel, width)];
      const busy = Math.max(this.spans[6 * i + 4], 1) / 100;
      for (let x = Math.floor(left); x < right; x++)
        shares[x * palette.length + this.colours[i]] += busy * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }

  /** @param {number} i */
  describe(i) {
    const [, length, site, calls, , note] = this.spans.slice(6 * i, 6 * i + 6);
    const [name, place] = this.timeline.sites[site];
    const text = this.timeline.notes[note];
    const time = calls === 1 && text.startsWith('never returned') ? '' : `, ${duration(length / 1e9)}`;
    return `rank ${this.label}: ${calls > 1 ? `${count(calls)} calls, mostly ` : ''}${name}${time}\n` +
      `${calls > 1 ? 'the longest was ' : ''}called from ${place}\n${text}`;
  }
}
