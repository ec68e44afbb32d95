// Who sends how much to whom.

function drawMatrix() {
  const {block, cells} = run.matrix;
  const [left, top] = [38, 16];
  const side = Math.max(byId('matrix').clientWidth - left, 1);
  const {pen} = surface('matrix', side + top);
  const rows = Math.ceil(run.size / block);
  const step = side / rows;
  /** @type {Map<number, number>} */
  const places = new Map();
  let most = 0;
  for (let i = 0; i < cells.length; i += 4) {
    places.set(cells[i] * rows + cells[i + 1], i);
    most = Math.max(most, cells[i + 3]);
  }
  pen.fillStyle = themed('page');
  pen.fillRect(left, top, side, side);
  // The scale starts at zero, so that nearly equal amounts look so. The heaviest show where ranks share a pixel.
  const isDark = matchMedia('(prefers-color-scheme: dark)').matches;
  for (const i of [...places.values()].sort((a, b) => cells[a + 3] - cells[b + 3])) {
    const weight = most === 0 ? 0 : cells[i + 3] / most;
    pen.fillStyle = `hsl(205, 85%, ${isDark ? 20 + 55 * weight : 88 - 64 * weight}%)`;
    pen.fillRect(Math.floor(left + cells[i + 1] * step), Math.floor(top + cells[i] * step), Math.ceil(step), Math.ceil(step));
  }
  for (let row = 0; row < rows; row += Math.ceil(40 / step)) {
    label(pen, `${row * block}`, left - 5, top + (row + 0.5) * step, 'right');
    if ((row + 0.5) * step < side - 12) label(pen, `${row * block}`, left + (row + 0.5) * step, 7, 'center');
  }
  byId('scale').textContent = cells.length === 0 ? 'No point-to-point messages were sent.' :
    `Faint to strong: 0 to ${bytes(most)}, in proportion.${block > 1 ? ` A cell holds ${block} ranks each way.` : ''}`;
  /** @param {number} row */
  const who = row => block === 1 ? `rank ${row}` : `ranks ${row * block} to ${Math.min((row + 1) * block, run.size) - 1}`;
  explainOnHover('matrix', (x, y) => {
    const [row, column] = [Math.floor((y - top) / step), Math.floor((x - left) / step)];
    const i = column < 0 ? undefined : places.get(row * rows + column);
    return i === undefined ? '' : `from ${who(row)} to ${who(column)}: ${count(cells[i + 2])} messages, ${count(cells[i + 3])} bytes`;
  });
}
