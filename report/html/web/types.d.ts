// The data that report/html/*.c writes, and the shapes that the scripts share. The scripts are
// joined in the order of assets.c, and so have one scope.

/** Deflated, in base64. It holds varints, unless it is a list. */
type Packed = string;
/** An array in JSON. */
type PackedList<Item> = Packed & { readonly item?: Item };

interface Section {
  heading: string;
  facts: string[][];
}
interface Thread {
  name: string;
  tid: number;
  run: number;
  process?: number;
}
interface Process {
  name: string;
  command?: string;
  brief?: string;
  pid: number;
  depth: number;
  start?: number;
  end?: number;
  isCritical: boolean;
}

interface CodeLine {
  file: string;
  number: number;
  inlined: string;
  text: string;
  cost: number;
}
interface Instruction {
  address: string;
  text: string;
  callee: string;
  line?: number;
  cost: number;
}
interface Annotation {
  func: number;
  cost: number;
  samples: number;
  notes: string[];
  lines: CodeLine[];
  instructions: Instruction[];
}

/**
 * A wait is 0 for running, or else one more than its kind. A waker is in the event's list, and its
 * node is 0 unless it was a thread. `nodes` are stored as differences. For a wait, the own nodes
 * are the innermost ones outside the kernel and the C library; each is stored as the distance to it.
 */
type StackColumn =
  | "nodes"
  | "waits"
  | "wakers"
  | "wakerNodes"
  | "ownNodes"
  | "ownWakerNodes"
  | "costs"
  | "counts";
/** `lengths` has the number of samples of each thread. Times are stored as differences. */
type SampleColumn = "lengths" | "times" | "durations" | "stacks" | "costs" | "counts";

interface EventData {
  name: string;
  unit: string;
  /** The number of samples before any filter. */
  recorded: number;
  /** In words, with its sampling error. */
  heapTotal?: string;
  /** If so, a sample with a duration is a block that was freed. */
  isLive: boolean;
  isPeak: boolean;
  stacks: Record<StackColumn, Packed>;
  wakers: string[];
  samples: Record<SampleColumn, Packed>;
  annotations?: PackedList<Annotation>;
}
/** The most that each size was, in each step of time. */
interface HeapData {
  run: number;
  step: number;
  sizes: Record<"heap" | "resident", Packed>;
}
interface ProfileData {
  heaps: HeapData[];
  processes: PackedList<Process>;
  threads: PackedList<Thread>;
  /** The name of each kind. */
  waits: string[];
  hasSource: boolean;
  openingEvent: number;
  events: EventData[];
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

type PageData = {
  title: string;
  sections: Section[];
  warnings: string[];
  kinds: { name: string; colour: string }[];
  /** Each one's kind, its object, its name, and any other names that it goes by. */
  functions: PackedList<[number, string, ...string[]]>;
  steps: Packed;
  callees: Packed;
} & ({ profile: ProfileData } | { diff: DiffData });

interface Searchable {
  names: string[];
  brief: string;
  object: string;
}
interface Func extends Searchable {
  name: string;
  kind: string;
  colour: string;
}

interface HeapHistory {
  run: number;
  step: number;
  heap: Float64Array;
  resident: Float64Array;
}

interface ShownFrames {
  tree: CallTree;
  /** For each node of the whole tree, the one that gets its cost; null if that is itself. */
  nodeOf: Int32Array | null;
}

interface Samples {
  name: string;
  unit: string;
  recorded: number;
  heapTotal: string;
  isLive: boolean;
  isPeak: boolean;
  hasWaits: boolean;
  wakers: string[];
  stacks: Record<StackColumn, Float64Array>;
  timed: Record<SampleColumn, Float64Array>;
  /** Where each thread's samples start in `timed`, and where the last one's end. */
  starts: number[];
  /** By thread. */
  isMerged: boolean[];
  annotations: Annotation[] | null;
}

/** Of a selection. Costs and counts are by stack. */
interface Sums {
  costs: Float64Array;
  counts: Float64Array;
  byThread: Float64Array;
  isEstimate: boolean;
  /** How many samples an estimate rests on. */
  kept: number;
}

/** Which waits count: any for -1. `isWhole` keeps their frames in the kernel and the C library. */
interface WaitChoice {
  wait: number;
  waker: number;
  isWhole: boolean;
}

/** A box of the flame graph. The root's function is -1. */
interface Box {
  func: number;
  isInlined: boolean;
  /** One for each measure. */
  values: number[];
  parent: Box | null;
  depth: number;
  /** The sum of the widths to its left. */
  start: number;
  /** Made at the first call. */
  children(): Box[];
}

/** A row of the timeline. */
interface Track {
  name: string;
  depth: number;
  figure: string;
  /** What a click on its name selects. */
  choice: Partial<State> | null;
  isChosen: boolean;
  isLeftOut: boolean;
  /** A heading, and further lines. */
  describe(time: number): string[];
  draw(context: CanvasRenderingContext2D, plot: Plot, y: number, height: number): void;
}

/** What differs between the page of a profile and that of a diff. */
interface Mode {
  /** What the graph shows. The result is the same object for as long as the figures are the same. */
  measure(state: State): Costs;
  colour(box: Box): string;
  isHatched(box: Box): boolean;
  /** What follows the name in a box that has room. */
  figure(box: Box): string;
  describe(box: Box): string;
  describeMatches(costs: Costs, matches: Uint8Array): string;
  whyEmpty(): string;
  legend: { name: string; colour: string }[];
  /** The functions come first. */
  searchable: Searchable[];
  render(state: State, matches: Uint8Array | null): void;
}

interface Column<Row> {
  title: string;
  style: string;
  help?: string;
  /** Numbers sort largest first, and text from A. */
  key: (row: Row) => number | string;
  fill: (cell: HTMLElement, row: Row) => void;
}

type State = typeof DEFAULT_STATE;
/** Changes in a row that name the same gesture, as typing does, are one step for Back. */
type Update = (change: Partial<State>, gesture?: string) => void;

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
