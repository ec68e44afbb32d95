// The parts of the report that are text.

function showHeadline() {
  document.title = byId('title').textContent = `${run.program.split('/').pop()} on ${count(run.size)} rank${run.size > 1 ? 's' : ''}`;
  byId('subtitle').textContent = `An mpimux ${run.kind} of ${run.program}, with ${run.back_end}`;
  const inMpi = run.ranks.reduce((total, rank) => total + rank.mpi_seconds, 0) / run.ranks.length;
  const sent = run.matrix.cells.reduce((total, value, i) => total + (i % 4 === 3 ? value : 0), 0);
  for (const [name, value] of [
    ['wall time', duration(run.wall_seconds)], ['parallel efficiency', percent(run.efficiency.parallel)],
    ['load balance', percent(run.efficiency.load_balance)], ['communication efficiency', percent(run.efficiency.communication)],
    ['in MPI', percent(inMpi / (run.wall_seconds || 1))], ['calls', count(counted.reduce((total, each) => total + each.calls, 0))],
    ['sent in messages', bytes(sent)],
  ]) add(add(byId('figures'), 'div', name), 'b', value);
}

function showTrouble() {
  byId('damage-section').hidden = run.damage.length === 0;
  fillTable(byId('damage'), [], run.damage.map(text => [text]));
  byId('stops-section').hidden = run.unfinished.length === 0;
  if (run.deadlock.length > 0) byId('deadlock').textContent = `Each of these ranks was waiting for the next: ${[...run.deadlock, run.deadlock[0]].join(' → ')}`;
  fillTable(byId('stops'), ['#rank', 'state', 'called from', 'under way'], run.unfinished.map(stop =>
    [`${stop.rank}`, `${stop.in_call ? 'in' : 'outside MPI, after'} ${stop.function}`, stop.called_from, stop.transfers.join('\n')]));
}

/** @param {(stretch: Stretch) => void} showInTimeline */
function showWaits(showInTimeline) {
  /** @type {Record<string, string>} */
  const causes = {late_sender: 'a late sender', late_receiver: 'a late receiver', collective: 'the last to arrive'};
  const waits = run.waits.filter(wait => wait.seconds >= run.waits[0].seconds / 100);
  byId('waits-section').hidden = waits.length === 0;
  for (const wait of waits) {
    const item = add(byId('waits'), 'li');
    add(item, 'b', `${duration(wait.seconds)} for ${causes[wait.kind]} in ${wait.function}`);
    item.append(`, called from ${wait.site}. `);
    const link = add(item, 'a', 'Show the longest');
    link.setAttribute('href', '#timeline');
    link.onclick = event => { event.preventDefault(); showInTimeline(wait.longest); };
    add(item, 'p', `${wait.ranks} waited for ${wait.caused_by}${wait.activity && `, mostly ${wait.activity}`}`);
  }
}

function showTables() {
  fillTable(byId('rank-table'), ['#rank', 'host', '#outside MPI', '#in MPI'], run.ranks.map(each =>
    [`${each.rank}`, each.host, duration(Math.max(each.wall_seconds - each.mpi_seconds, 0)), duration(each.mpi_seconds)]));
  fillTable(byId('pairs'), ['#from', '#to', '#messages', '#bytes'], run.pairs.map(([from, to, messages, sent]) =>
    [`${from}`, `${to}`, count(messages), count(sent)]));
  fillTable(byId('functions'), ['function', '#calls', '#time', '#imbalance', '#bytes'], run.functions.map(each =>
    [each.name, count(each.calls), duration(each.seconds), each.imbalance.toFixed(2), bytes(each.bytes)]));
  fillTable(byId('sizes'), ['size', '#messages'], run.message_sizes.map(each =>
    [each.most_bytes < 2 ? bytes(each.least_bytes) : `${bytes(each.least_bytes)} to under ${bytes(each.most_bytes + 1)}`, count(each.messages)]));
  fillTable(byId('sites'), ['function', 'called from', '#calls', '#time', '#bytes'], run.sites.map(each =>
    [each.function, each.called_from, count(each.calls), duration(each.seconds), bytes(each.bytes)]));
}

function showLegends() {
  for (const legend of document.querySelectorAll('.legend')) {
    for (const [name, colour] of new Map([...colours, ['other', otherColour]])) {
      const entry = add(legend, 'span');
      add(entry, 'i').style.background = palette[colour];
      entry.append(name);
    }
  }
}
