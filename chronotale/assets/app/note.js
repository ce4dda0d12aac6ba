// Draws a note from pieces of text. Nothing from the note is ever parsed as HTML.
export default function ({ data, parentElement, setTriggerValue }) {
  const note = parentElement.querySelector(".note");
  const hadFocus = note.contains(parentElement.activeElement);
  const previous = note.textContent;

  note.replaceChildren();
  for (const piece of data.pieces) {
    const element = document.createElement(piece.span ? "mark" : "span");
    element.textContent = piece.text;
    element.className = piece.classes.join(" ");
    if (piece.span) {
      const pick = () => setTriggerValue("picked", piece.span);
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
