// Draws the report from the JSON in the page. Text from the run is only ever set as textContent.
'use strict';

/**
 * @typedef {{calls: number, seconds: number, bytes: number}} Totals
 * @typedef {{label: string, spans: number[], notes: string[]}} Lane
 * @typedef {{span: number, merged: boolean, functions: string[], lanes: Lane[]}} Timeline
 * @typedef {object} Run
 * @property {string} kind
 * @property {string} program
 * @property {string} back_end
 * @property {number} size
 * @property {number} wall_seconds
 * @property {number} imbalance
 * @property {(Totals & {name: string, imbalance: number, in_wall_time: boolean})[]} functions
 * @property {{rank: number, host: string, wall_seconds: number, mpi_seconds: number, functions: Record<string, Totals>}[]} ranks
 * @property {(Totals & {function: string, called_from: string})[]} sites
 * @property {{least_bytes: number, most_bytes: number, messages: number}[]} message_sizes
 * @property {{rank: number, in_call: boolean, function: string, called_from: string, transfers: string[]}[]} unfinished
 * @property {number[]} deadlock
 * @property {string[]} damage
 * @property {{block: number, cells: number[]}} matrix
 * @property {Timeline | null} timeline
 */

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Run} */
const run = JSON.parse(byId('data').textContent ?? '');

// Okabe and Ito's palette, which stays distinct under colour blindness.
const palette = ['#0072b2', '#e69f00', '#009e73', '#d55e00', '#cc79a7', '#56b4e9', '#c9bd22'];
const otherColour = '#8b93a1';
const counted = run.functions.filter(each => each.in_wall_time);
const colours = new Map(counted.slice(0, palette.length).map((each, i) => [each.name, palette[i]]));

/** @param {number} value */
const count = value => value.toLocaleString('en-US');

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return `${Number(value.toPrecision(value >= 1000 ? 6 : 3))} ${units[unit]}`;
}
/** @param {number} seconds */
const duration = seconds => scaled(seconds * 1e9, 1000, ['ns', 'µs', 'ms', 's']);
/** @param {number} value */
const bytes = value => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);

/** @param {Element} parent @param {string} tag @param {string} text */
function add(parent, tag, text = '') {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/** A heading that starts with # marks a column of numbers.
 * @param {string} id @param {string[]} headings @param {string[][]} rows */
function fillTable(id, headings, rows) {
  (headings.length > 0 ? [headings, ...rows] : rows).forEach(cells => {
    const row = add(byId(id), 'tr');
    cells.forEach((text, column) => {
      const cell = cells === headings ? add(row, 'th', text.replace('#', '')) : add(row, 'td', text);
      if (headings[column]?.startsWith('#')) cell.className = 'number';
    });
  });
}

/**
 * Sizes a canvas for the screen and clears it.
 * @param {string} id
 * @param {number} height
 */
function surface(id, height) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  const width = canvas.clientWidth;
  canvas.style.height = `${height}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = '11px system-ui, sans-serif';
  pen.textBaseline = 'middle';
  return {pen, width};
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
function label(pen, text, x, y, align) {
  pen.fillStyle = '#566070';
  pen.textAlign = align;
  pen.fillText(text, x, y);
}

/** @param {string} id @param {(x: number, y: number) => string} describe */
function explainOnHover(id, describe) {
  const tip = byId('tip');
  byId(id).onmouseleave = () => { tip.hidden = true; };
  byId(id).onmousemove = event => {
    tip.textContent = describe(event.offsetX, event.offsetY);
    tip.hidden = tip.textContent === '';
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 8)}px`;
  };
}

function showText() {
  document.title = byId('title').textContent = `${run.program.split('/').pop()} on ${count(run.size)} rank${run.size > 1 ? 's' : ''}`;
  byId('subtitle').textContent = `An mpimux ${run.kind} of ${run.program}, with ${run.back_end}`;
  /** @param {(each: Totals) => number} part */
  const sum = part => counted.reduce((total, each) => total + part(each), 0);
  const share = run.ranks.reduce((total, rank) => total + rank.mpi_seconds, 0) / run.ranks.length / (run.wall_seconds || 1);
  for (const [name, value] of [
    ['wall time', duration(run.wall_seconds)], ['in MPI', `${(100 * share).toFixed(1)}%`], ['imbalance (most ÷ mean)', run.imbalance.toFixed(2)],
    ['calls', count(sum(each => each.calls))], ['bytes', bytes(sum(each => each.bytes))],
  ]) add(add(byId('figures'), 'div', name), 'b', value);

  byId('damage-section').hidden = run.damage.length === 0;
  fillTable('damage', [], run.damage.map(text => [text]));
  byId('stops-section').hidden = run.unfinished.length === 0;
  if (run.deadlock.length > 0) byId('deadlock').textContent = `Each of these ranks was waiting for the next: ${[...run.deadlock, run.deadlock[0]].join(' → ')}`;
  fillTable('stops', ['#rank', 'state', 'called from', 'under way'], run.unfinished.map(stop =>
    [`${stop.rank}`, `${stop.in_call ? 'in' : 'outside MPI, after'} ${stop.function}`, stop.called_from, stop.transfers.slice(0, 5).join('; ')]));
  fillTable('functions', ['function', '#calls', '#time', '#imbalance', '#bytes'], run.functions.map(each =>
    [each.name, count(each.calls), duration(each.seconds), each.imbalance.toFixed(2), bytes(each.bytes)]));
  fillTable('sizes', ['size', '#messages'], run.message_sizes.map(each =>
    [each.most_bytes < 2 ? bytes(each.least_bytes) : `${bytes(each.least_bytes)} to under ${bytes(each.most_bytes + 1)}`, count(each.messages)]));
  fillTable('sites', ['function', 'called from', '#calls', '#time', '#bytes'], run.sites.map(each =>
    [each.function, each.called_from, count(each.calls), duration(each.seconds), bytes(each.bytes)]));
  for (const legend of document.querySelectorAll('.legend')) {
    for (const [name, colour] of [...colours, ['other', otherColour]]) {
      const entry = add(legend, 'span');
      add(entry, 'i').style.background = colour;
      entry.append(name);
    }
  }
}

function drawRanks() {
  const [left, top, bottom] = [56, 6, 280];
  const {pen, width} = surface('ranks', bottom + 18);
  const most = run.ranks.reduce((high, rank) => Math.max(high, rank.wall_seconds, rank.mpi_seconds), 1e-9);
  const step = (width - left) / run.ranks.length;
  const scale = (bottom - top) / most;
  run.ranks.forEach((rank, i) => {
    const x = Math.floor(left + i * step);
    const thickness = step > 6 ? step * 0.85 : Math.ceil(step);
    /** @param {string} colour @param {number} from @param {number} seconds */
    const bar = (colour, from, seconds) => {
      pen.fillStyle = colour;
      pen.fillRect(x, bottom - (from + seconds) * scale, thickness, seconds * scale);
    };
    bar('#eceef2', 0, rank.wall_seconds);
    bar(otherColour, 0, rank.mpi_seconds);
    let from = 0;
    for (const [name, colour] of colours) {
      // A function's time includes its calls outside the wall time.
      const seconds = Math.min(rank.functions[name]?.seconds ?? 0, rank.mpi_seconds - from);
      bar(colour, from, seconds);
      from += seconds;
    }
    if (i % Math.ceil(48 / step) === 0 && x < width - 16) label(pen, `${rank.rank}`, x + thickness / 2, bottom + 10, 'center');
  });
  for (const part of [0, 0.5, 1]) label(pen, duration(part * most), left - 6, bottom - part * most * scale, 'right');
  explainOnHover('ranks', x => {
    const rank = run.ranks[Math.floor((x - left) / step)];
    if (!rank) return '';
    return [`rank ${rank.rank} on ${rank.host}: ${duration(rank.mpi_seconds)} of ${duration(rank.wall_seconds)} in MPI`,
      ...[...colours.keys()].filter(name => rank.functions[name]).map(name => `${name}: ${duration(rank.functions[name].seconds)}`)].join('\n');
  });
}

function drawMatrix() {
  const {block, cells} = run.matrix;
  const [left, top] = [38, 16];
  const side = byId('matrix').clientWidth - left;
  const {pen} = surface('matrix', side + top);
  const rows = Math.ceil(run.size / block);
  const step = side / rows;
  const places = new Map();
  let [least, most] = [Infinity, 0];
  for (let i = 0; i < cells.length; i += 4) {
    places.set(cells[i] * rows + cells[i + 1], i);
    [least, most] = [Math.min(least, cells[i + 3]), Math.max(most, cells[i + 3])];
  }
  pen.fillStyle = '#f5f6f8';
  pen.fillRect(left, top, side, side);
  // The heaviest last, so that they show where ranks share a pixel.
  for (const i of [...places.values()].sort((a, b) => cells[a + 3] - cells[b + 3])) {
    const weight = most === least ? 1 : Math.log((cells[i + 3] + 1) / (least + 1)) / Math.log((most + 1) / (least + 1));
    pen.fillStyle = `hsl(205, 85%, ${82 - 58 * weight}%)`;
    pen.fillRect(Math.floor(left + cells[i + 1] * step), Math.floor(top + cells[i] * step), Math.ceil(step), Math.ceil(step));
  }
  for (let row = 0; row < rows; row += Math.ceil(40 / step)) {
    label(pen, `${row * block}`, left - 5, top + (row + 0.5) * step, 'right');
    label(pen, `${row * block}`, left + (row + 0.5) * step, 7, 'center');
  }
  byId('scale').textContent = cells.length === 0 ? 'No point-to-point messages were sent.' :
    `Light to dark: ${bytes(least)} to ${bytes(most)}, on a logarithmic scale.${block > 1 ? ` A cell holds ${block} ranks each way.` : ''}`;
  /** @param {number} row */
  const who = row => block === 1 ? `rank ${row}` : `ranks ${row * block} to ${Math.min((row + 1) * block, run.size) - 1}`;
  explainOnHover('matrix', (x, y) => {
    const [row, column] = [Math.floor((y - top) / step), Math.floor((x - left) / step)];
    const i = column < 0 ? undefined : places.get(row * rows + column);
    return i === undefined ? '' : `from ${who(row)} to ${who(column)}: ${count(cells[i + 2])} messages, ${bytes(cells[i + 3])}`;
  });
}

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
}

/** @param {Timeline} timeline @returns {() => void} the function that draws it */
function setUpTimeline(timeline) {
  const [left, top, fields] = [46, 18, 5];
  const height = Math.min(Math.max(timeline.lanes.length * 22, 60), 440);
  const time = new Extent(Math.max(timeline.span, 1), 100);
  const rows = new Extent(Math.max(timeline.lanes.length, 1), 1);
  const canvas = byId('timeline');
  const functionColours = timeline.functions.map(name => colours.get(name) ?? otherColour);
  const lanes = timeline.lanes.map(lane => {
    const ends = new Float64Array(lane.spans.length / fields);
    for (let i = 0, now = 0; i < ends.length; i++) ends[i] = now += lane.spans[i * fields] + lane.spans[i * fields + 1];
    return {...lane, ends};
  });
  /**
   * The first span that ends at or after the moment.
   * @param {Float64Array} ends
   * @param {number} moment
   */
  const firstAt = (ends, moment) => {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle] < moment) low = middle + 1; else high = middle;
    }
    return low;
  };

  function draw() {
    const {pen, width} = surface('timeline', height + top);
    const scale = (width - left) / time.length;
    const step = height / rows.length;
    // Only one lane for each row of pixels, and one span for each column, is drawn.
    for (let row = Math.floor(rows.from); row < Math.min(rows.from + rows.length, lanes.length); row += Math.max(Math.floor(1 / step), 1)) {
      const {spans, ends} = lanes[row];
      const y = Math.floor(top + (row - rows.from) * step);
      for (let i = firstAt(ends, time.from); i < ends.length;) {
        const x = Math.max((ends[i] - spans[i * fields + 1] - time.from) * scale, 0);
        if (x > width - left) break;
        const right = Math.max(Math.min((ends[i] - time.from) * scale, width), x + 1);
        pen.fillStyle = functionColours[spans[i * fields + 2]];
        pen.globalAlpha = Math.max(spans[i * fields + 4] / 100, 0.15);
        pen.fillRect(left + x, y, right - x, step > 6 ? step - 2 : Math.ceil(step));
        i = Math.max(i + 1, firstAt(ends, time.from + right / scale));
      }
    }
    pen.globalAlpha = 1;
    const every = Math.ceil(14 / step);
    for (let row = Math.ceil(rows.from / every) * every; row < Math.min(rows.from + rows.length, lanes.length); row += every) {
      label(pen, lanes[row].label, left - 6, Math.max(top + (row + 0.5 - rows.from) * step, top + 5), 'right');
    }
    pen.clearRect(0, 0, width, top);
    for (let tick = 0; tick < 6; tick++) label(pen, `| +${duration(tick * time.length / 6e9)}`, left + tick * (width - left) / 6, 8, 'left');
    byId('range').textContent = `Showing ${duration(time.length / 1e9)} from ${(time.from / 1e9).toFixed(6)} s.` +
      (timeline.merged ? ' Short calls are merged; --perfetto has every one.' : '');
  }

  /** @param {string} id @param {() => void} action */
  const button = (id, action) => { byId(id).onclick = () => { action(); draw(); }; };
  button('zoom-in', () => time.zoom(0.5, 0.5));
  button('zoom-out', () => time.zoom(2, 0.5));
  button('zoom-reset', () => { time.zoom(Infinity, 0); rows.zoom(Infinity, 0); });
  canvas.onwheel = event => {
    event.preventDefault();
    const factor = (event.deltaY || event.deltaX) < 0 ? 0.8 : 1.25;
    if (event.shiftKey) rows.zoom(factor, (event.offsetY - top) / height);
    else time.zoom(factor, (event.offsetX - left) / (canvas.clientWidth - left));
    draw();
  };
  canvas.onpointermove = event => {
    if (event.buttons !== 1) return;
    time.move(-event.movementX / (canvas.clientWidth - left));
    rows.move(-event.movementY / height);
    draw();
  };
  explainOnHover('timeline', (x, y) => {
    const lane = lanes[Math.floor(rows.from + (y - top) / height * rows.length)];
    const pixel = time.length / (canvas.clientWidth - left);
    const moment = time.from + (x - left) * pixel;
    const i = lane ? firstAt(lane.ends, moment - pixel) : 0;
    if (!lane || i === lane.ends.length) return '';
    const [, length, name, calls] = lane.spans.slice(i * fields, (i + 1) * fields);
    if (lane.ends[i] - length > moment + pixel) return '';
    return `rank ${lane.label}: ${calls > 1 ? `${count(calls)} calls, mostly ` : ''}${timeline.functions[name]}, ${duration(length / 1e9)}\n${lane.notes[i] ?? ''}`;
  });
  return draw;
}

showText();
byId('timeline-section').hidden = run.timeline === null;
const charts = [drawRanks, drawMatrix, ...(run.timeline ? [setUpTimeline(run.timeline)] : [])];
const drawAll = () => charts.forEach(draw => draw());
addEventListener('resize', drawAll);
drawAll();
