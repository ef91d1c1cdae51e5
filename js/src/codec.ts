/** Arrays as Python sends them: little-endian bytes, which may start at any offset of a larger buffer. */

import type { Bytes } from "./host";

export function bytes(view: Bytes): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

export function floats(view: Bytes): Float32Array {
  return new Float32Array(bytes(view).slice().buffer);
}

/** One byte for each of the first `count` bits. */
export function bits(view: Bytes, count: number): Uint8Array {
  const packed = bytes(view);
  const unpacked = new Uint8Array(count);
  for (let at = 0; at < count; at++) unpacked[at] = (packed[at >> 3] >> (7 - (at & 7))) & 1;
  return unpacked;
}
