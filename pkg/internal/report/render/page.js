'use strict';

const data = JSON.parse(document.getElementById('data').textContent);

// h makes an element. A child that is a string becomes text, never markup; one that is false or null is left out.
// Properties are the DOM's, such as className and onclick; style is an object, and names with a hyphen are attributes.
function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties || {})) {
    if (name === 'style') Object.assign(element.style, value);
    else if (name.includes('-')) element.setAttribute(name, value);
    else element[name] = value;
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

// count gives "1 node" or "10,000 nodes".
const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
