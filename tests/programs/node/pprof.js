// Reads an export in pprof's format, which has each frame's line.
'use strict';

// The fields of a protocol buffer, by number. A number is a varint, and a Buffer any other value.
function fieldsOf(bytes) {
  const fields = new Proxy({}, { get: (all, number) => (all[number] ??= []) });
  for (const reader = { bytes, at: 0 }; reader.at < bytes.length; ) {
    const key = varint(reader);
    const value = varint(reader);
    fields[key >> 3].push(key & 7 ? bytes.subarray(reader.at, (reader.at += value)) : value);
  }
  return fields;
}

function varint(reader) {
  for (let value = 0, scale = 1; ; scale *= 128) {
    const byte = reader.bytes[reader.at++];
    value += (byte & 127) * scale;
    if (byte < 128) return value;
  }
}

function numbers(values) {
  return values.flatMap((bytes) => {
    if (typeof bytes === 'number') return bytes;
    const list = [];
    for (const reader = { bytes, at: 0 }; reader.at < bytes.length; ) list.push(varint(reader));
    return list;
  });
}

// Each stack has a count of samples, and frames {object, name, file, line} from the outermost in.
module.exports = function readStacks(path) {
  const profile = fieldsOf(require('zlib').gunzipSync(require('fs').readFileSync(path)));
  const text = (values) => profile[6][values[0] ?? 0].toString();
  const byId = (list) => new Map(list.map(fieldsOf).map((item) => [item[1][0], item]));
  const [mappings, locations, functions] = [3, 4, 5].map((number) => byId(profile[number]));
  const countIndex = profile[1].findIndex((type) => text(fieldsOf(type)[2]) === 'count');
  const frames = new Map();

  for (const [id, location] of locations) {
    const object = text(mappings.get(location[2][0])?.[5] ?? []);
    frames.set(id, location[4].map(fieldsOf).map((line) => {
      const called = functions.get(line[1][0]);
      return { object, name: text(called[2]), file: text(called[4]), line: line[2][0] ?? 0 };
    }));
  }
  return profile[2].map(fieldsOf).map((sample) => ({
    count: numbers(sample[2])[countIndex],
    frames: numbers(sample[1]).flatMap((id) => frames.get(id)).reverse(),
  }));
};
