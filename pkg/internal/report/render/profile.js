
const ms = time => `${time.toFixed(2)} ms`;
const percent = share => `${(100 * share).toFixed(1)}%`;
const heading = (title, ...tools) => h('div', {className: 'heading'}, h('h2', null, title), tools);
const searchBox = (label, onchange) =>
  h('input', {type: 'search', placeholder: label, 'aria-label': label, oninput: event => onchange(event.target.value.toLowerCase().match(/\S+/g) || [])});
const hasAll = (texts, words) => words.every(word => texts.some(text => text.toLowerCase().includes(word)));

function flameGraph(root) {
  if (!root.Children) return null;
  const rowHeight = 22, mostRows = 60, narrowest = 0.001;
  const graph = h('div', {id: 'flame'}), detail = h('div', {id: 'detail'}), found = h('span', {id: 'found', className: 'faint'});
  let path = [root], wanted = [];

  const children = call => call.Children || [];
  const matches = call => wanted.length > 0 && hasAll([call.Kind, call.Name, call.Place], wanted);
  const matchedTime = call => matches(call) ? call.Total : children(call).reduce((sum, child) => sum + matchedTime(child), 0);
  const describe = call => detail.replaceChildren(
    h('p', null, h('strong', null, `${call.Kind} ${call.Name}`), ' ', h('span', {className: 'faint'}, call.Place)),
    h('p', null, `${ms(call.Total)} in all (${percent(call.Total / root.Total)})`,
      call !== root && `, ${ms(call.Self)} of its own, ${count(call.Calls, 'call')}`));

  function zoom(chain) {
    path = chain;
    draw();
    focusOn(graph.children[path.length - 1]); // the path's boxes come first
  }
  function draw() {
    const boxes = [], focus = path.at(-1);
    let rows = 0;
    const box = (chain, left, width) => {
      const call = chain.at(-1);
      rows = Math.max(rows, chain.length);
      boxes.push(h('button', {
        className: [call.Kind, matches(call) && 'match', chain.length < path.length && 'above'].filter(Boolean).join(' '),
        style: {left: `${100 * left}%`, width: `${100 * width}%`, top: `${(chain.length - 1) * rowHeight}px`},
        'aria-label': `${call.Kind} ${call.Name}`.trim(), tabIndex: width < 0.02 ? -1 : 0,
        onclick: () => zoom(chain), onmouseenter: () => describe(call), onfocus: () => describe(call),
      }, width * innerWidth >= 24 && call.Name));
    };
    const descend = (chain, left, width) => {
      box(chain, left, width);
      if (chain.length - path.length >= mostRows) return;
      for (const child of children(chain.at(-1))) {
        const share = child.Total / focus.Total;
        if (share >= narrowest) descend([...chain, child], left, share);
        left += share;
      }
    };
    for (let depth = 1; depth < path.length; depth++) box(path.slice(0, depth), 0, 1);
    descend(path, 0, 1);
    graph.replaceChildren(...boxes);
    graph.style.height = `${rows * rowHeight}px`;
    graph.classList.toggle('searching', wanted.length > 0);
    const matched = matchedTime(root);
    found.textContent = matched ? `${percent(matched / root.Total)} of the time matches` : wanted.length ? 'Nothing matches.' : '';
    describe(focus);
  }
  draw();
  const kinds = ['class', 'define', 'function', 'template', 'lookup', 'collector', 'host'];
  return h('section', {id: 'graph'},
    heading('Flame graph', found, searchBox('Search names and files', words => { wanted = words; draw(); }),
      h('button', {id: 'reset', onclick: () => { path = [root]; draw(); }}, 'Reset zoom')),
    h('div', {className: 'legend'}, kinds.map(kind => h('span', {className: kind}, kind)), h('small', {className: 'faint'}, 'Click a box to zoom.')),
    graph, detail);
}

function histogram(times) {
  if (times.length < 2) return null;
  const bins = new Array(40).fill(0), top = times.reduce((a, b) => Math.max(a, b)) || 1, step = top / bins.length;
  for (const time of times) bins[Math.min(Math.floor(time / step), bins.length - 1)]++;
  const tallest = Math.max(...bins);
  return h('section', null, heading('Times of nodes', h('span', {className: 'faint'}, `the tallest bar is ${count(tallest, 'node')}`)),
    h('div', {id: 'histogram', role: 'img', 'aria-label': 'Histogram of the times of nodes'}, bins.map((nodes, i) => h('div', {
      title: `${count(nodes, 'node')} from ${ms(i * step)} to ${ms((i + 1) * step)}`,
      // One slow node among thousands must still show.
      style: {height: nodes ? `max(3px, ${100 * nodes / tallest}%)` : '0'},
    }))),
    h('div', {className: 'axis faint'}, [0, 1, 2, 3, 4].map(quarter => h('span', null, ms(top * quarter / 4)))));
}

// table takes rows that are sorted by their first column, or with an empty order, by none.
function table(id, {Title, Columns, Numbers, Rows, Omitted}, firstSize, order = {index: 0, descending: true}) {
  if (!Rows) return null;
  const columns = Columns.map((title, i) => ({title, number: i < Numbers, value: row => i < Numbers ? Number(row[i]) : row[i], cell: row => row[i]}));
  const [element, show] = sortedTable(columns, order, firstSize);
  const filter = Rows.length > firstSize && searchBox('Filter', words => show(Rows.filter(row => hasAll(row.slice(Numbers), words))));
  show(Rows);
  return h('section', {id}, heading(Title, filter), element, Omitted > 0 && message(`The JSON report has ${count(Omitted, 'more row')}.`));
}

document.body.append(h('main', null,
  h('h1', null, document.title),
  (data.Summary || []).map(line => h('p', null, line)),
  (data.Notes || []).map(note => h('p', {className: 'note'}, `Note: ${note}`)),
  data.Explanation && h('pre', null, data.Explanation),
  table('failures', data.Failures, 10),
  (data.Comparison || []).map((part, i) => table(['slower', 'more-calls'][i], part, 10, {})),
  flameGraph(data.Flame),
  table('hotspots', data.Hotspots, 15),
  histogram(data.Times),
  table('nodes', data.Nodes, 10),
  table('first-use', data.FirstUse, 5)));
