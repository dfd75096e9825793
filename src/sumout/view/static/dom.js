// Making elements. Text is only ever added as text nodes, never as markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child ?? "");
  return made;
}

export function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

export function link(text, onclick) {
  return button(text, onclick, { className: "link" });
}

// A long name may wrap after an underscore or the bracket that opens before it.
export function breakable(text) {
  const [first, ...rest] = text.split(/(?<=_)(?=[^_])|(?<=\()(?=[^ )]{8})/);
  return element("span", {}, first, ...rest.flatMap((piece) => [element("wbr"), piece]));
}

export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
