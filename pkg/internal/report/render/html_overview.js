
// The overview has a square for each node. Those that the view is not about are pale.
const overview = { canvas: h('canvas', { role: 'img', ariaLabel: data.headline }), caption: h('p', { id: 'pointed', className: 'faint' }), lit: null };
const colours = { failure: '--red', fault: '--purple', caution: '--amber', change: '--blue', relief: '--green', remark: '--grey' };

function paintOverview() {
  const { canvas, lit } = overview, width = canvas.clientWidth;
  const side = Math.max(2, Math.min(26, Math.floor(Math.sqrt(width * 200 / (nodes.length || 1)))));
  const across = Math.max(1, Math.floor(width / side)), height = side * Math.ceil(nodes.length / across);
  Object.assign(overview, { side, across });
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext('2d'), theme = getComputedStyle(canvas), square = side - (side > 12 ? 2 : side > 2 ? 1 : 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  ordered.forEach((node, place) => {
    if (node.state !== ordered[place - 1]?.state) pen.fillStyle = theme.getPropertyValue(colours[node.state.tone]);
    pen.globalAlpha = !lit || lit.has(node) ? 1 : 0.18;
    pen.fillRect(place % across * side, Math.floor(place / across) * side, square, square);
  });
}

function pointedAt(event) {
  const column = Math.floor(event.offsetX / overview.side);
  return column < overview.across && ordered[Math.floor(event.offsetY / overview.side) * overview.across + column];
}

const hint = 'Each square is a node. Click one to open it.';
overview.canvas.onmousemove = event => {
  const node = pointedAt(event);
  overview.caption.replaceChildren(...node ? [node.name, ' · ', stateOf(node)] : [hint]);
};
overview.canvas.onmouseleave = () => overview.caption.replaceChildren(hint);
overview.canvas.onclick = event => {
  const node = pointedAt(event);
  if (node) location.hash = nodeAddress(node);
};

overview.caption.append(hint);
onresize = matchMedia('(prefers-color-scheme: dark)').onchange = paintOverview;

// The legend counts by status, as the headline does. Nodes that failed a check are a part of those counts.
function legend() {
  const entry = (state, words) => {
    const size = nodes.filter(node => isIn(node, state)).length;
    return size > 0 && h('a', { className: `state ${state.tone}`, href: addressOf(`nodes/${state.name}`) }, `${size.toLocaleString('en')} ${words}`);
  };
  const among = new Set(nodes.filter(node => node.state === faulty).map(node => stateNamed(node.status).words));
  return h('div', { className: 'legend' },
    states.filter(state => state !== faulty).map(state => entry(state, state.words)),
    entry(faulty, `of the ${[...among].join(' and ')} ${faulty.words}`));
}
