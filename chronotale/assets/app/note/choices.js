// What a phrase can be called, each with its name and its key.

/** @typedef {[value: string | null, name: string, key: string][]} Choices */

/** @type {Choices} */
export const TYPES = [
  ["DATE", "Date", "d"],
  ["TIME", "Time", "t"],
  ["DURATION", "Duration", "u"],
  ["SET", "Frequency", "f"],
];

/** @type {Choices} */
const KINDS = [
  ["problem", "Problem", "1"],
  ["medication", "Medication", "2"],
  ["procedure", "Procedure", "3"],
  ["test", "Test", "4"],
  ["encounter", "Encounter", "5"],
];

/** @type {Choices} */
const ASSERTIONS = [
  ["present", "Present", "p"],
  ["negated", "Negated", "n"],
  ["possible", "Possible", "o"],
  ["conditional", "Conditional", "i"],
  ["planned", "Planned", "l"],
  ["historical", "Historical", "h"],
  ["someone_else", "Someone else", "e"],
  ["allergy", "Allergy", "g"],
];

/**
 * By the field that each corrects, with the value that it has now.
 * @param {import("../types").Mention | undefined} mention
 * @returns {[field: string, choices: Choices, now?: string][]}
 */
export function choicesFor(mention) {
  if (!mention)
    return [
      ["time_span", TYPES],
      ["event_span", KINDS],
    ];
  if (mention.type) return [["time_type", [...TYPES, [null, "Not a time", "x"]], mention.type]];
  return [
    ["event_kind", [...KINDS, [null, "Not an event", "x"]], mention.kind],
    ["assertion", ASSERTIONS, mention.assertion],
  ];
}
