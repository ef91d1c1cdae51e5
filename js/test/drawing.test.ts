import { expect, test } from "vitest";
import { bits, floats } from "../src/codec";
import { NOWHERE, places } from "../src/drawing/axis";
import { ofChain, profile } from "../src/drawing/profile";
import { ticks } from "../src/drawing/ticks";

const texts = (...given: Parameters<typeof ticks>) => ticks(...given).marks.map(({ text }) => text);

test("ticks are round on every scale", () => {
  expect(texts(-0.13, 0.41, "linear", 3)).toEqual(["0", "0.2", "0.4"]);
  expect(texts(Math.log(0.04), Math.log(300), "log", 4)).toEqual(["0.1", "1", "10", "100"]);
  expect(texts(-5, 5, "logit", 5)).toEqual(["0.01", "0.1", "0.5", "0.9", "0.99"]);
  expect(texts(-0.1, 2.1, "linear", 10, true)).toEqual(["0", "1", "2"]);
});

test("ticks far from zero are differences from one round number", () => {
  const { marks, suffix } = ticks(1e9 - 0.0025, 1e9 + 0.0025, "linear", 3);
  expect([marks.map(({ text }) => text), suffix]).toEqual([["−0.002", "0", "0.002"], " − 1e9"]);
});

test("infinite points go to the end cells, and NaN nowhere", () => {
  const points = Float32Array.of(-Infinity, 0.55, Infinity, Number.NaN);
  expect([...places(points, [0, 1], 10)]).toEqual([0, 5, 9, NOWHERE]);
});

test("a profile keeps all its weight between the extreme draws", () => {
  const heights = profile(Uint16Array.of(20, 21, 60), Uint32Array.of(0, 1, 2), Float32Array.of(1, 2, 4), false);
  expect(heights.slice(20, 61).reduce((sum, height) => sum + height)).toBeCloseTo(7);
  expect(heights[19] + heights[61]).toBe(0);
});

test("a chain's draws are found in a sorted list", () => {
  expect([...ofChain(Uint32Array.of(1, 9, 10, 19, 20), 1, 10)]).toEqual([10, 19]);
});

test("arrays are read at any offset of a buffer", () => {
  const { buffer } = Uint8Array.of(0b10100000, 0, 0, 0xc0, 0x3f);
  expect([...bits(new DataView(buffer, 0, 1), 4)]).toEqual([1, 0, 1, 0]);
  expect([...floats(new DataView(buffer, 1, 4))]).toEqual([1.5]);
});
