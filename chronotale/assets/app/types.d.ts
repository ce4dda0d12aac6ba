// The data that Python sends. A time is in seconds of the site's wall clock. An offset counts code points.

export type Span = [start: number, end: number];
export type Window = [from: number, to: number];
export type Quoted = [note: number, start: number, end: number];

/** What Streamlit gives a component. */
export interface Host {
  data: Uint8Array;
  parentElement: HTMLElement;
  setTriggerValue(name: string, value: unknown): void;
}

export interface Look {
  shape: string;
  basis: "coded" | "read" | "confirmed";
  label: string;
  caption?: string;
  low?: number | null;
  high?: number | null;
}

interface RowHead {
  id: string;
  version: string;
  lane: string;
  name: string;
  label: string;
  unit?: string | null;
  sensitive?: boolean;
  isAStay?: boolean;
  known?: number | null;
}

export interface RowData extends RowHead {
  starts: number[];
  ends: (number | null)[] | null;
  values: (number | null)[] | null;
  looks: Look[];
  lookOf: number[] | null;
  quotes: Record<number, Quoted[]>;
}

export interface Row extends RowHead {
  marks: Mark[];
  isPlotted?: boolean;
}

export interface Mark {
  row: Row;
  index: number;
  start: number;
  end: number;
  look: Look;
  value: number | null;
  quotes: Quoted[];
}

export interface RowsData {
  order: string[];
  rows: RowData[];
  opening: string[];
  background: string[];
  windows: [name: string, from: number, to: number][];
  now: number | null;
  notes: { key: number; name: string; time: number | null }[];
  setAside: number;
}

export interface PageData extends RowsData {
  axis: { origin: string | null; zero: number | null };
  axes: Record<string, string>;
  visits: number[];
  risks: Risk[];
  series: string | null;
  showsSensitive: boolean;
  /** Whether the server keeps this first screen, as it does for a long record. */
  isKept?: boolean;
  note: Note | null;
}

export interface Risk {
  key: string;
  title: string;
  times: number[];
  risks: number[];
  peers: number[];
  model: string;
  modelLink: string;
  grounds: string;
  isSynthetic?: boolean;
  canExplain?: boolean;
  ending?: string;
  warnings: string[];
}

export interface Edit {
  event: string;
  name: string;
  days?: number;
  step?: number;
  on?: string;
  value?: number;
  unit?: string | null;
}

export interface Explanation {
  reasons: { name: string; result: string; timing: string; effect: number; row: string | null }[];
  halos: [row: string, time: number, share: number][];
  arcs: [row: string, time: number, otherRow: string, otherTime: number][];
  pairs: string[];
  remarks: string[];
  whatIf: number[];
  changes: [row: string, time: number][];
  present: { event: string; name: string; value?: number; unit?: string | null }[];
  addable: [event: string, name: string][];
}

export interface Sentence {
  before: string;
  words: string;
  after: string;
  source: string;
  note: number;
  span: Span;
}

export interface Found {
  concepts: string[];
  rows: string[];
  count: number;
  quotes: Sentence[];
}

export interface Mention {
  span: Span;
  corrected: boolean;
  confidence: number;
  facts: Record<string, string>;
  // A time has these.
  type?: string;
  value?: string | null;
  anchor?: string | null;
  attended?: Span[];
  interval?: Window;
  // An event has these.
  kind?: string;
  assertion?: string;
  label?: string;
  link?: Span | null;
  concept?: string | null;
}

export interface Note {
  key: number;
  name: string;
  text: string;
  revision: number;
  extracted: boolean;
  mayEdit: boolean;
  isNamed: boolean;
  canUndo: boolean;
  dates: [field: string, name: string, value: string][];
  mentions: Mention[];
  history: string[][];
  cookie?: string;
  signed?: string;
  disputes?: Dispute[];
}

export interface Dispute {
  key: string;
  span: Span;
  title: string | null;
  isAgreed: boolean;
  isOpen: boolean;
  readings: { layer: string; reader: string; says: string; isTaken: boolean }[];
}
