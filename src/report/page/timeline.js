// The timeline: what it shows, and how the pointer and the keys change that.

/** A zoomable part of 0..whole. */
class Extent {
  /** @param {number} whole @param {number} least */
  constructor(whole, least) {
    this.whole = whole;
    this.least = Math.min(least, whole);
    this.from = 0;
    this.length = whole;
  }
  /** @param {number} factor @param {number} anchor the point that stays, from 0 to 1 */
  zoom(factor, anchor) {
    const length = Math.min(Math.max(this.length * factor, this.least), this.whole);
    this.from += anchor * (this.length - length);
    this.length = length;
    this.move(0);
  }
  /** @param {number} part of the visible length */
  move(part) {
    this.from = Math.min(Math.max(this.from + part * this.length, 0), this.whole - this.length);
  }
  /** From 0 to 1 if it is in view.
   * @param {number} point */
  placeOf(point) { return (point - this.from) / this.length; }
  /** @param {number} point */
  centre(point) { this.move(this.placeOf(point) - 0.5); }
  /** @param {number} point */
  reveal(point) { if (Math.abs(this.placeOf(point) - 0.5) > 0.5) this.centre(point); }
}

class TimelineView {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.left = 46;
    this.top = 18;
    this.isMerged = timeline.merged;
    this.lanes = timeline.lanes.map(lane => new Lane(timeline, lane));
    this.height = Math.min(Math.max(this.lanes.length * 22, 60), 440);
    this.time = new Extent(Math.max(timeline.span, 1), 100);
    this.rows = new Extent(Math.max(this.lanes.length, 1), 1);
    /** The call that the keys or a link have gone to.
     * @type {{row: number, span: number} | null} */
    this.picked = null;
    this.canvas = byId('timeline');
    this.listen();
    explainOnHover('timeline', (x, y) => this.describeAt(x, y));
  }

  get width() { return Math.max(this.canvas.clientWidth - this.left, 1); }

  draw() {
    const {pen} = surface('timeline', this.height + this.top);
    const step = this.height / this.rows.length;
    // Lanes that share a row of pixels are drawn as one.
    const together = Math.ceil(1 / step);
    const end = Math.min(this.rows.from + this.rows.length, this.lanes.length);
    for (let row = Math.floor(this.rows.from); row < end; row += together) {
      const lanes = this.lanes.slice(row, row + together);
      const [y, below] = [Math.floor(this.yOf(row)), Math.floor(this.yOf(row + lanes.length))];
      this.drawLanes(pen, lanes, y, below - y - (step > 6 ? 2 : 0));
    }
    this.drawPicked(pen, step);
    this.drawLabels(pen, Math.ceil(14 / step), end);
    byId('range').textContent = `Showing ${duration(this.time.length / 1e9)} from ${(this.time.from / 1e9).toFixed(6)} s.` +
      (this.isMerged ? ' Short calls are merged; --perfetto has every one.' : '');
    updateTip();
  }

  /** @param {number} row */
  yOf(row) { return this.top + this.rows.placeOf(row) * this.height; }

  /** A pixel has the colour of the function that takes most of it, as strong as its share of MPI.
   * @param {CanvasRenderingContext2D} pen @param {Lane[]} lanes @param {number} y @param {number} height */
  drawLanes(pen, lanes, y, height) {
    const width = this.width;
    const shares = new Float32Array(width * palette.length);
    for (const lane of lanes) lane.addShares(shares, this.time.from, this.time.length / width);
    let [runStart, runColour, runAlpha] = [0, 0, 0];
    for (let x = 0; x <= width; x++) {
      let [colour, sum] = [0, 0];
      for (let each = 0, first = x * palette.length; x < width && each < palette.length; each++) {
        sum += shares[first + each];
        if (shares[first + each] > shares[first + colour]) colour = each;
      }
      const alpha = sum === 0 ? 0 : Math.max(Math.round(10 * Math.min(sum / lanes.length, 1)), 1) / 10;
      if (colour === runColour && alpha === runAlpha) continue;
      pen.fillStyle = palette[runColour];
      pen.globalAlpha = runAlpha;
      pen.fillRect(this.left + runStart, y, x - runStart, height);
      [runStart, runColour, runAlpha] = [x, colour, alpha];
    }
    pen.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} step */
  drawPicked(pen, step) {
    if (!this.picked) return;
    const {row, span} = this.picked;
    const lane = this.lanes[row];
    const [left, right] = [lane.start(span), lane.ends[span]].map(moment => Math.min(Math.max(this.time.placeOf(moment), 0), 1) * this.width);
    pen.strokeStyle = themed('ink');
    pen.lineWidth = 2;
    pen.strokeRect(this.left + left, this.yOf(row), Math.max(right - left, 1), Math.max(step - 2, 1));
    byId('picked').textContent = lane.describe(span);
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} every @param {number} end */
  drawLabels(pen, every, end) {
    for (let row = Math.ceil(this.rows.from / every) * every; row < end; row += every)
      label(pen, this.lanes[row].label, this.left - 6, Math.max(this.yOf(row + 0.5), this.top + 5), 'right');
    pen.clearRect(0, 0, this.left + this.width, this.top);
    const ticks = Math.min(Math.floor(this.width / 90), 6);
    for (let tick = 0; tick < ticks; tick++)
      label(pen, `| +${duration(tick * this.time.length / ticks / 1e9)}`, this.left + tick * this.width / ticks, 8, 'left');
  }

  /** @param {number} x @param {number} y */
  describeAt(x, y) {
    const lane = this.lanes[Math.floor(this.rows.from + (y - this.top) / this.height * this.rows.length)];
    if (!lane || x < this.left || y < this.top) return '';
    const pixel = this.time.length / this.width;
    const moment = this.time.from + (x - this.left) * pixel;
    const span = lane.longestIn(moment - pixel, moment + pixel);
    return span < 0 ? '' : lane.describe(span);
  }

  /** @param {Stretch} stretch */
  show({rank, start, end}) {
    const row = Math.max(this.lanes.findIndex(lane => lane.label === `${rank}`), 0);
    this.time.zoom(3e9 * (end - start) / this.time.length, 0);
    this.time.centre(0.5e9 * (start + end));
    this.rows.zoom(Math.min(40 / this.rows.length, 1), 0);
    this.rows.centre(row + 0.5);
    const span = this.lanes[row].longestIn(1e9 * start, 1e9 * end);
    this.picked = span < 0 ? null : {row, span};
    this.draw();
    this.canvas.focus();
    this.canvas.scrollIntoView({block: 'center'});
  }

  /** @param {number} spans @param {number} rows */
  step(spans, rows) {
    const from = this.picked ? this.lanes[this.picked.row].start(this.picked.span) : this.time.from;
    const row = this.picked ? this.picked.row + rows : Math.floor(this.rows.from);
    const lane = this.lanes[row];
    if (!lane || lane.length === 0) return;
    const wanted = this.picked && rows === 0 ? this.picked.span + spans : lane.firstAt(from);
    this.picked = {row, span: Math.min(Math.max(wanted, 0), lane.length - 1)};
    this.time.reveal(lane.start(this.picked.span));
    this.rows.reveal(row + 0.5);
  }

  /** About the picked call, if it is in view.
   * @param {number} factor */
  zoom(factor) {
    const place = this.picked ? this.time.placeOf(this.lanes[this.picked.row].start(this.picked.span)) : -1;
    this.time.zoom(factor, place >= 0 && place <= 1 ? place : 0.5);
  }

  showAll() {
    this.time.zoom(Infinity, 0);
    this.rows.zoom(Infinity, 0);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {(right: number, down: number) => () => void} */
    const arrow = (right, down) => () => {
      if (!event.shiftKey) return this.step(right, down);
      this.time.move(right / 4);
      this.rows.move(down / 4);
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      'ArrowLeft': arrow(-1, 0), 'ArrowRight': arrow(1, 0), 'ArrowUp': arrow(0, -1), 'ArrowDown': arrow(0, 1),
      '+': () => this.zoom(0.5), '=': () => this.zoom(0.5), '-': () => this.zoom(2),
      ']': () => this.rows.zoom(0.5, 0.5), '[': () => this.rows.zoom(2, 0.5), 'Home': () => this.showAll(),
    };
    const action = actions[event.key];
    if (!action || event.metaKey || event.ctrlKey !== event.altKey) return;
    event.preventDefault();
    action();
    this.draw();
  }

  listen() {
    /** @param {string} id @param {() => void} action */
    const button = (id, action) => { byId(id).onclick = () => { action(); this.draw(); }; };
    button('zoom-in', () => this.zoom(0.5));
    button('zoom-out', () => this.zoom(2));
    button('zoom-reset', () => this.showAll());
    this.canvas.onkeydown = event => this.press(event);
    this.canvas.onwheel = event => {
      event.preventDefault();
      const factor = (event.deltaY || event.deltaX) < 0 ? 0.8 : 1.25;
      if (event.shiftKey) this.rows.zoom(factor, (event.offsetY - this.top) / this.height);
      else this.time.zoom(factor, (event.offsetX - this.left) / this.width);
      this.draw();
    };
    this.canvas.onpointermove = event => {
      if (event.buttons !== 1) return;
      this.time.move(-event.movementX / this.width);
      this.rows.move(-event.movementY / this.height);
      this.draw();
    };
  }
}
