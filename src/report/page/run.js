// The run's data, its functions' colours, and how its numbers are written.

/**
 * @typedef {{calls: number, seconds: number, bytes: number}} Totals
 * @typedef {{span: number, merged: boolean, sites: [string, string][], notes: string[], lanes: {label: string, spans: number[]}[]}} Timeline
 * @typedef {{rank: number, start: number, end: number}} Stretch
 * @typedef {{kind: string, seconds: number, function: string, site: string, ranks: string, caused_by: string, activity: string, longest: Stretch}} Wait
 * @typedef {object} Run
 * @property {string} kind
 * @property {string} program
 * @property {string} back_end
 * @property {number} size
 * @property {number} wall_seconds
 * @property {{parallel: number, load_balance: number, communication: number}} efficiency
 * @property {Wait[]} waits
 * @property {(Totals & {name: string, imbalance: number, in_wall_time: boolean})[]} functions
 * @property {{rank: number, host: string, wall_seconds: number, mpi_seconds: number, functions: Record<string, Totals>}[]} ranks
 * @property {(Totals & {function: string, called_from: string})[]} sites
 * @property {{least_bytes: number, most_bytes: number, messages: number}[]} message_sizes
 * @property {{rank: number, in_call: boolean, function: string, called_from: string, transfers: string[]}[]} unfinished
 * @property {number[]} deadlock
 * @property {string[]} damage
 * @property {{block: number, cells: number[]}} matrix
 * @property {number[][]} pairs
 * @property {Timeline | null} timeline
 */

/** @type {Run} */
const run = dataOfPage();

// Okabe and Ito's colours, which stay distinct under colour blindness. The last is for all other functions.
const palette = ['#0072b2', '#e69f00', '#009e73', '#d55e00', '#cc79a7', '#56b4e9', '#c9bd22', '#8b93a1'];
const otherColour = palette.length - 1;
const counted = run.functions.filter(each => each.in_wall_time);
const colours = new Map(counted.slice(0, otherColour).map((each, i) => [each.name, i]));

/** @param {number} value */
const count = value => value.toLocaleString('en-US');
/** @param {number} fraction */
const percent = fraction => `${(100 * fraction).toFixed(1)}%`;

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
