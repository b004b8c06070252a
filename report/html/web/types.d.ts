// The data that report/html/*.c writes, and the shapes that the scripts share. The scripts are
// joined in the order of assets.c, and so have one scope.

/** Varints, deflated, in base64. */
type Packed = string;

interface Frame {
  name: string;
  object: string;
  kind: number;
}
interface Section {
  heading: string;
  facts: string[][];
}
interface Thread {
  name: string;
  process: string;
  tid: number;
  run: number;
}

interface EventData {
  name: string;
  unit: string;
  /** Each sample is a span that lasts for its period. */
  isWaiting: boolean;
  /** The number of samples before any filter. */
  recorded: number;
  /** All times, then all threads, nodes and periods. */
  samples: Packed;
}

interface Change {
  before: number;
  after: number;
  change: number;
  margin: number;
  verdict: string;
}
interface DiffRow extends Change {
  texts: string[];
}
interface DiffSide {
  runs: number;
  costs: Packed;
}
interface DiffData {
  event: string;
  unit: string;
  before: DiffSide;
  after: DiffSide;
  total: Change;
  keys: string[];
  rows: DiffRow[];
}

interface PageData {
  title: string;
  kinds: { name: string; colour: string }[];
  frames: Frame[];
  /** For each node but the root, the distance back to its parent, and its frame. */
  nodes: Packed;
  sections: Section[];
  warnings: string[];
  threads?: Thread[];
  events?: EventData[];
  diff?: DiffData;
}

interface Samples {
  event: EventData;
  times: Float64Array;
  threads: Float64Array;
  nodes: Float64Array;
  periods: Float64Array;
}

/** Figures by node. The first sets the widths of boxes. */
type Measures = Float64Array[];

/** A box of the flame graph. The root's frame is -1. */
interface Box {
  frame: number;
  /** One for each measure. */
  values: number[];
  parent: Box | null;
  depth: number;
  /** The sum of the widths to its left. */
  start: number;
  /** Made at the first call. */
  children(): Box[];
}

/** What differs between the page of a profile and that of a diff. */
interface Mode {
  /** Each node's own figures. The result is the same object for as long as they are the same. */
  measure(state: State): Measures;
  colour(box: Box): string;
  isHatched(box: Box): boolean;
  /** What follows the name in a box that has room. */
  figure(box: Box): string;
  describe(box: Box): string;
  legend: { name: string; colour: string }[];
  render(state: State, matches: Uint8Array | null): void;
}

interface Column<Row> {
  title: string;
  style: string;
  /** Numbers sort largest first, and text from A. */
  key(row: Row): number | string;
  fill(cell: HTMLElement, row: Row): void;
}

type State = typeof DEFAULT_STATE;
type Update = (change: Partial<State>) => void;

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
