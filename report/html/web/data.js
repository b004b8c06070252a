// Unpacks the numbers that hwprof put in the page.

/** @param {Packed} packed */
async function unpack(packed) {
  const binary = atob(packed);
  const deflated = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) deflated[i] = binary.charCodeAt(i);
  const stream = new Response(deflated).body;
  const inflated = stream && stream.pipeThrough(new DecompressionStream("deflate"));
  return decodeVarints(new Uint8Array(await new Response(inflated).arrayBuffer()));
}

/** @param {Uint8Array} bytes */
function decodeVarints(bytes) {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) count += bytes[at] < 128 ? 1 : 0;
  const numbers = new Float64Array(count);
  for (let i = 0, at = 0; i < count; i++) {
    let value = 0;
    let scale = 1; // Shifts would stop at 32 bits.
    for (; bytes[at] >= 128; scale *= 128) value += (bytes[at++] - 128) * scale;
    numbers[i] = value + bytes[at++] * scale;
  }
  return numbers;
}

/** @param {EventData} event @returns {Promise<Samples>} */
async function unpackSamples(event) {
  const numbers = await unpack(event.samples);
  const count = numbers.length / 4;
  const [times, threads, nodes, periods] = [0, 1, 2, 3].map((column) =>
    numbers.subarray(column * count, (column + 1) * count),
  );
  return { event, times, threads, nodes, periods };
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
