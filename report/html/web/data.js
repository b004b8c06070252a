// Unpacks what hwprof put in the page.

/** @param {Packed} packed */
function inflate(packed) {
  const binary = atob(packed);
  const deflated = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) deflated[i] = binary.charCodeAt(i);
  const stream = new Response(deflated).body;
  return new Response(stream && stream.pipeThrough(new DecompressionStream("deflate")));
}

/** @template Item @param {PackedList<Item>} packed @returns {Promise<Item[]>} */
function unpackList(packed) {
  return inflate(packed).json();
}

/** @param {Packed} packed */
async function unpackNumbers(packed) {
  return decodeVarints(new Uint8Array(await inflate(packed).arrayBuffer()));
}

/**
 * @template {string} Key
 * @param {Record<Key, Packed>} columns
 * @returns {Promise<Record<Key, Float64Array>>}
 */
async function unpackColumns(columns) {
  const entries = Object.entries(columns).map(async ([key, packed]) => [
    key,
    await unpackNumbers(/** @type {Packed} */ (packed)),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {Uint8Array} bytes */
function decodeVarints(bytes) {
  const numbers = new Float64Array(bytes.length);
  let count = 0;
  for (let at = 0; at < bytes.length; at++) {
    let value = bytes[at] & 127;
    // Shifts would stop at 32 bits.
    for (let scale = 128; bytes[at] >= 128; scale *= 128) value += (bytes[++at] & 127) * scale;
    numbers[count++] = value;
  }
  return numbers.subarray(0, count);
}

/**
 * Turns differences, whose sign is their lowest bit, back into values.
 * @param {Float64Array} numbers
 */
function addUpDifferences(numbers) {
  for (let i = 0, value = 0; i < numbers.length; i++) {
    const size = Math.floor(numbers[i] / 2);
    numbers[i] = value += numbers[i] === 2 * size ? size : -size;
  }
}

/** @param {PageData} data @returns {Promise<Func[]>} */
async function unpackFunctions({ functions, kinds }) {
  const rows = await unpackList(functions);
  const unknown = kinds.findIndex(({ name }) => name === "unknown");
  rows.push([unknown, "[unknown]", NATIVE_CODE]);
  const briefs = briefNames(rows.map(([, , name]) => name));
  return rows.map(([kind, object, ...names], i) => ({
    name: names[0],
    names,
    brief: briefs[i],
    object,
    kind: kinds[kind].name,
    colour: kinds[kind].colour,
  }));
}

/**
 * The list under a key, which starts empty.
 * @template Key, Item
 * @param {Map<Key, Item[]>} groups
 * @param {Key} key
 */
function groupIn(groups, key) {
  let group = groups.get(key);
  if (!group) groups.set(key, (group = []));
  return group;
}

/**
 * Remembers the last result, for as long as the arguments stay the same.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
function remembered(compute) {
  /** @type {{given: Arguments, result: Result} | null} */
  let last = null;
  return (...given) => {
    if (!last || last.given.some((argument, i) => argument !== given[i]))
      last = { given, result: compute(...given) };
    return last.result;
  };
}
