// Making elements. Strings only ever become text nodes, so no file name or label can be markup.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

export const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Leaves alone what has not changed, so that a selection or a tap on it survives.
export function fill(id, ...children) {
  const box = byId(id);
  const wanted = filled(box.cloneNode(), {}, children);
  if (!box.isEqualNode(wanted)) box.replaceChildren(...wanted.childNodes);
}
