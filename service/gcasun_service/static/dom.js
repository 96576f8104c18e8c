// Small helpers for the document. Text goes in as textContent only, so a name is never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Writes only a change, since a screen reader repeats whatever is written to a live region. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Gives `list` a row for each item. Rows are kept between calls, and so is the focus in them. */
export function rowsOf(list, template, setUp) {
  const rows = new Map();
  return (items, update) => {
    for (const [item, row] of rows) {
      if (items.includes(item)) continue;
      row.remove();
      rows.delete(item);
    }
    for (const item of items) {
      if (!rows.has(item)) {
        rows.set(item, list.appendChild(template.content.firstElementChild.cloneNode(true)));
        setUp(rows.get(item), item);
      }
      update(rows.get(item), item);
    }
  };
}

/** Resolves to whether the user chose `yes`. Without `yes` it only tells. */
export function ask(text, yes) {
  $("dialog-text").textContent = text;
  $("dialog-no").textContent = yes ? "Cancel" : "OK";
  $("dialog-yes").textContent = yes;
  $("dialog-yes").hidden = !yes;
  $("dialog").returnValue = "";
  $("dialog").showModal();
  return new Promise((resolve) => {
    $("dialog").onclose = () => resolve($("dialog").returnValue === "yes");
  });
}
