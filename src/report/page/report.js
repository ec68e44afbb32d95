// Puts the report together.

byId('timeline-section').hidden = run.timeline === null;
const timelineView = run.timeline && new TimelineView(run.timeline);
showHeadline();
showTrouble();
showWaits(stretch => timelineView?.show(stretch));
showTables();
showLegends();

function drawCharts() {
  drawRanks();
  drawMatrix();
  timelineView?.draw();
}
addEventListener('resize', drawCharts);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawCharts);
drawCharts();
