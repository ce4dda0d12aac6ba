// Draws a note from pieces of text. Nothing from the note is ever parsed as HTML.
export default function ({ data, parentElement, setTriggerValue }) {
  const note = parentElement.querySelector(".note");
  const hadFocus = note.contains(parentElement.activeElement);
  const previous = note.textContent;

  // The browser counts UTF-16 units, and Python code points.
  const offset = (node, units) => {
    const start = node?.parentElement?.dataset.start;
    return start === undefined ? NaN : Number(start) + [...node.textContent.slice(0, units)].length;
  };
  const dragged = () => {
    const [range] = document.getSelection().getComposedRanges({ shadowRoots: [note.getRootNode()] });
    if (!range || !note.contains(range.startContainer) || !note.contains(range.endContainer)) return null;
    const span = [offset(range.startContainer, range.startOffset), offset(range.endContainer, range.endOffset)];
    return span[0] < span[1] ? span : null;
  };
  note.onmouseup = () => {
    const span = dragged();
    if (span) setTriggerValue("picked", span);
  };

  note.classList.toggle("tall", data.tall);
  note.replaceChildren();
  for (const piece of data.pieces) {
    const element = document.createElement(piece.span ? "mark" : "span");
    element.textContent = piece.text;
    element.className = piece.classes.join(" ");
    element.dataset.start = piece.start;
    if (piece.span) {
      const pick = () => dragged() || setTriggerValue("picked", piece.span);
      element.title = piece.label;
      element.role = "button";
      element.tabIndex = 0;
      element.onclick = pick;
      element.onkeydown = (event) => event.key === "Enter" && pick();
    }
    note.append(element);
  }

  if (note.textContent !== previous) note.scrollTop = 0;
  const selected = note.querySelector(".selected");
  if (!selected) return;
  if (hadFocus) selected.focus({ preventScroll: true });
  const depth = selected.offsetTop - note.scrollTop;
  if (depth < 0 || depth > note.clientHeight - 20) note.scrollTop = selected.offsetTop - note.clientHeight / 3;
}
