// A bar for each rank, with its time in each function.

function drawRanks() {
  const [left, top, bottom] = [56, 6, 280];
  const {pen, width} = surface('ranks', bottom + 18);
  const most = run.ranks.reduce((high, rank) => Math.max(high, rank.wall_seconds, rank.mpi_seconds), 1e-9);
  const step = Math.max(width - left, 1) / run.ranks.length;
  const scale = (bottom - top) / most;
  const idle = themed('idle');
  // Of the ranks that share a pixel, the most unusual is shown.
  const mean = run.ranks.reduce((total, rank) => total + rank.mpi_seconds, 0) / run.ranks.length;
  /** @type {Map<number, Run['ranks'][number]>} */
  const shown = new Map();
  run.ranks.forEach((rank, i) => {
    const x = Math.floor(left + i * step);
    if (Math.abs(rank.mpi_seconds - mean) >= Math.abs((shown.get(x)?.mpi_seconds ?? mean) - mean)) shown.set(x, rank);
    if (i % Math.ceil(48 / step) === 0 && x < width - 16) label(pen, `${rank.rank}`, x + step * 0.42, bottom + 10, 'center');
  });
  shown.forEach((rank, x) => {
    const thickness = step > 6 ? step * 0.85 : Math.ceil(step);
    /** @param {string} colour @param {number} from @param {number} seconds */
    const bar = (colour, from, seconds) => {
      pen.fillStyle = colour;
      pen.fillRect(x, bottom - (from + seconds) * scale, thickness, seconds * scale);
    };
    bar(idle, 0, rank.wall_seconds);
    bar(palette[otherColour], 0, rank.mpi_seconds);
    let from = 0;
    for (const [name, colour] of colours) {
      // A function's time includes its calls outside the wall time.
      const seconds = Math.min(rank.functions[name]?.seconds ?? 0, rank.mpi_seconds - from);
      bar(palette[colour], from, seconds);
      from += seconds;
    }
  });
  for (const part of [0, 0.5, 1]) label(pen, duration(part * most), left - 6, bottom - part * most * scale, 'right');
  explainOnHover('ranks', x => {
    const rank = shown.get(Math.floor(x)) ?? run.ranks[Math.floor((x - left) / step)];
    if (!rank) return '';
    return [`rank ${rank.rank} on ${rank.host}: ${duration(rank.mpi_seconds)} of ${duration(rank.wall_seconds)} in MPI`,
      ...[...colours.keys()].filter(name => rank.functions[name]).map(name => `${name}: ${duration(rank.functions[name].seconds)}`)].join('\n');
  });
}
