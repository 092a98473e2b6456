
// Nothing is drawn until it is asked for, and long lists come a page at a time, so a large fleet opens at once.
const PAGE = 100;
const { nodes } = data;
const sections = data.sections || [];
const items = sections.flatMap(section => section.items);

// In the order of the overview. A node's state is its status, unless that hides a failure.
const states = {
  failed: [data.sides ? 'newly broken' : 'failed', 'failure'],
  faulty: ['failed a check', 'fault'],
  not_compared: ['not compared', 'caution'],
  still_failing: ['already broken', 'caution'],
  changed: ['changed', 'change'],
  fixed: ['fixed', 'relief'],
  compiled: ['compiled', 'relief'],
  unchanged: ['unchanged', 'remark'],
};
const colours = { failure: '--red', fault: '--purple', caution: '--amber', change: '--blue', relief: '--green', remark: '--grey' };

function members({ list = [], bits }) {
  if (!bits) return list;
  const bytes = atob(bits), found = new Uint32Array(nodes.length);
  let size = 0;
  for (let i = 0; i < nodes.length; i++) {
    if (bytes.charCodeAt(i >> 3) >> (i & 7) & 1) found[size++] = i;
  }
  return found.slice(0, size);
}

nodes.forEach((node, index) => Object.assign(node, { index, state: node.status, items: 0, lower: node.name.toLowerCase() }));
items.forEach((item, index) => Object.assign(item, { index, nodes: members(data.sets[index]) }));
for (const item of sections.flatMap(section => section.minor ? [] : section.items)) {
  for (const index of item.nodes) {
    const node = nodes[index];
    node.items++;
    if (item.tone === 'failure' && node.status !== 'failed') node.state = 'faulty';
  }
}
const byState = Object.keys(states).map(state => [state, nodes.filter(node => node.state === state)]).filter(([, group]) => group.length);
const ordered = byState.flatMap(([, group]) => group);

const stateOf = node => h('span', { className: `state ${states[node.state][1]}` }, states[node.state][0]);
const nodeAddress = node => `#node/${encodeURIComponent(node.name)}`;
const nodeLink = node => h('a', { href: nodeAddress(node) }, node.name);

// paged fills a container a page at a time, and returns it with the button that does so.
function paged(container, list, draw, size = PAGE) {
  let shown = 0;
  const button = h('button', { className: 'more', onclick: more });
  function more() {
    container.append(...list.slice(shown, shown += size).map(draw));
    button.textContent = `Show more (${(list.length - shown).toLocaleString('en')} left)`;
    button.hidden = shown >= list.length;
  }
  more();
  return [container, button];
}

// folded draws its content when it is first opened.
function folded(className, summary, content, open) {
  const details = h('details', { className, open }, h('summary', null, summary));
  const fill = () => details.open && details.children.length === 1 && details.append(content());
  details.ontoggle = fill;
  fill();
  return details;
}

function itemDetails(item) {
  const marks = item.diff ? { '+': 'added', '-': 'removed', '@': 'faint' } : {};
  const row = (name, ...value) => [h('dt', null, name), h('dd', null, value)];
  const some = Array.from(item.nodes.slice(0, 4), (index, i) => [i > 0 && ', ', nodeLink(nodes[index])]);
  return h('div', { className: 'inside' },
    item.body && paged(h('pre'), item.body, line => h('div', { className: marks[line[0]] || '' }, line), 5 * PAGE),
    h('dl', null,
      item.place && row('At', h('code', null, item.place)),
      (item.facts || []).map(fact => row(fact.name, fact.values.join(', '))),
      some.length > 0 && row('On', some, item.nodes.length > some.length &&
        [' … ', h('a', { className: 'all', href: `#item/${item.index}` }, `all ${count(item.nodes.length, 'node')}`)])));
}

function itemRow(item, open) {
  const size = item.nodes.length, bare = !size && !item.body && !item.facts;
  return folded(`item ${item.tone}${bare ? ' bare' : ''}`, [
    h('span', { className: 'title' }, item.label && [h('span', { className: 'label' }, item.label), ' '], item.title),
    bare && item.place && h('code', { className: 'faint' }, item.place),
    size > 0 && [
      h('span', { className: 'number' }, count(size, 'node')),
      h('span', { className: 'share' }, h('i', { style: { width: `${100 * size / nodes.length}%` } })),
    ],
  ], () => bare ? h('div') : itemDetails(item), open);
}

// itemList opens the first few items of what matters.
function itemList(keep, searching) {
  let toOpen = 5;
  const lists = sections.map(section => {
    const kept = section.items.filter(keep), open = searching || !section.minor;
    return kept.length > 0 && folded('section', [h('h2', null, section.title), h('span', { className: 'faint' }, ` ${kept.length.toLocaleString('en')}`)],
      () => h('div', null, paged(h('div'), kept, item => itemRow(item, open && item.nodes.length > 0 && toOpen-- > 0))), open);
  });
  return lists.some(Boolean) ? lists : h('p', { className: 'faint' }, searching ? 'Nothing matches.' : 'There is nothing to report.');
}

const columns = [['Node', 'name'], ['State', 'state'], [data.sides ? 'Changes and findings' : 'Findings', 'items'], ['Resources', 'resources'], ['ms', 'ms'], ['Engine', 'engine']];
let sortBy = 'state';

function nodeTable(list) {
  const isNumber = key => typeof nodes[0]?.[key] === 'number';
  if (sortBy !== 'state') {
    const sign = isNumber(sortBy) ? -1 : 1;
    list = list.slice().sort((a, b) => sign * ((a[sortBy] > b[sortBy]) - (a[sortBy] < b[sortBy])));
  }
  const cell = (node, key) => isNumber(key) ? h('td', { className: 'number' }, node[key].toLocaleString('en', { maximumFractionDigits: 1 }))
    : h('td', null, key === 'name' ? nodeLink(node) : key === 'state' ? stateOf(node) : node[key]);
  const heading = ([title, key]) => h('th', { className: isNumber(key) ? 'number' : '' },
    h('a', { href: '', id: `by-${key}`, onclick: event => { event.preventDefault(); sortBy = key; draw(); } }, title, key === sortBy && ' ▾'));
  const [body, more] = paged(h('tbody'), list, node => h('tr', null, columns.map(([, key]) => cell(node, key))));
  return [h('h2', { id: 'total' }, count(list.length, 'node')), h('table', null, h('thead', null, h('tr', null, columns.map(heading))), body), more];
}

// The overview has a square for each node. Those that the view is not about are pale.
const overview = { canvas: h('canvas', { role: 'img', ariaLabel: data.headline }), caption: h('p', { id: 'pointed', className: 'faint' }), lit: null };

function paintOverview() {
  const { canvas, lit } = overview, width = canvas.clientWidth;
  const side = Math.max(2, Math.min(26, Math.floor(Math.sqrt(width * 200 / (nodes.length || 1)))));
  const across = Math.max(1, Math.floor(width / side)), height = side * Math.ceil(nodes.length / across);
  Object.assign(overview, { side, across });
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  canvas.style.height = `${height}px`;
  const pen = canvas.getContext('2d'), theme = getComputedStyle(canvas), square = side - (side > 12 ? 2 : side > 2 ? 1 : 0);
  pen.scale(devicePixelRatio, devicePixelRatio);
  let place = 0;
  for (const [state, group] of byState) {
    pen.fillStyle = theme.getPropertyValue(colours[states[state][1]]);
    for (const node of group) {
      pen.globalAlpha = !lit || lit[node.index] ? 1 : 0.18;
      pen.fillRect(place % across * side, Math.floor(place / across) * side, square, square);
      place++;
    }
  }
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

function flags(indexes) {
  const set = new Uint8Array(nodes.length);
  for (const index of indexes) set[index] = 1;
  return set;
}

const textOf = item => item.text ??= [item.label, item.title, item.place, item.body, item.facts?.map(fact => fact.values)].flat(2).join('\n').toLowerCase();

// view returns what an address shows, and the nodes that it is about. Each word of the
// search must be in an item's text or in the name of one of its nodes.
function view(kind, name, words) {
  const named = list => list.filter(node => words.every(word => node.lower.includes(word)));
  const table = (list, ...above) => [[above, nodeTable(list)], flags(list.map(node => node.index))];
  const node = kind === 'node' && nodes.find(node => nodeAddress(node) === `#node/${name}`);
  if (node) {
    return [[
      h('h2', { id: 'node' }, node.name),
      h('p', null, stateOf(node), h('span', { className: 'faint' }, ` · ${count(node.resources, 'resource')} · ${node.ms.toFixed(1)} ms · ${node.engine}`)),
      itemList(item => item.nodes.includes(node.index) && words.every(word => textOf(item).includes(word)), words.length > 0),
    ], flags([node.index])];
  }
  if (kind === 'item' && /^\d+$/.test(name) && items[name]) {
    const has = flags(items[name].nodes);
    return table(named(ordered.filter(node => has[node.index])), itemRow(items[name], true));
  }
  if (kind === 'nodes') return table(named(ordered.filter(node => !name || node.state === name)));
  if (!words.length) return [itemList(() => true, false), null];

  const tests = words.map(word => [word, nodes.map(node => node.lower.includes(word))]), lit = flags([]), matching = named(ordered);
  const found = new Set(items.filter(item => {
    const rest = tests.filter(([word]) => !textOf(item).includes(word));
    const on = rest.length ? item.nodes.filter(index => rest.every(([, hits]) => hits[index])) : item.nodes;
    for (const index of on) lit[index] = 1;
    return !rest.length || on.length > 0;
  }));
  for (const node of matching) lit[node.index] = 1;
  return [[(found.size > 0 || !matching.length) && itemList(item => found.has(item), true), matching.length > 0 && nodeTable(matching)], lit];
}

const search = h('input', { id: 'search', type: 'search', placeholder: 'Search resources, files, values and nodes', ariaLabel: 'Search', oninput: draw });
const tabs = [h('a', { id: 'items', href: '#items' }, data.sides ? 'By change' : 'By finding'), h('a', { id: 'nodes', href: '#nodes' }, 'By node')];
const main = h('main');

function draw() {
  const [kind, name] = location.hash.slice(1).split('/');
  const [content, lit] = view(kind, name, search.value.toLowerCase().split(/\s+/).filter(Boolean));
  tabs.forEach((tab, i) => tab.setAttribute('aria-current', kind.startsWith('node') === (i === 1)));
  main.replaceChildren(h('div', null, content));
  overview.lit = lit;
  paintOverview();
}

document.body.append(
  h('header', null,
    h('p', { className: 'faint' }, `troupe ${data.command}`,
      data.sides && [' from ', h('code', null, data.sides[0]), ' to ', h('code', null, data.sides[1])], ` · ${data.seconds.toFixed(1)} s`),
    h('h1', null, data.headline),
    h('div', { className: 'legend' }, byState.map(([state, group]) =>
      h('a', { className: `state ${states[state][1]}`, href: `#nodes/${state}` }, `${group.length.toLocaleString('en')} ${states[state][0]}`))),
    overview.canvas, overview.caption),
  h('nav', null, tabs, search), main);
overview.caption.append(hint);
onhashchange = () => {
  if (location.hash.includes('/')) search.value = '';
  draw();
  scrollTo(0, 0);
};
onresize = matchMedia('(prefers-color-scheme: dark)').onchange = paintOverview;
draw();
