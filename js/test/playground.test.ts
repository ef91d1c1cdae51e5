import { expect, test } from "vitest";
import { exit, type Move, walked } from "../src/playground/scene";

const path = (...points: [number, number][]): Move["path"] => points.slice(1).map((to, at) => [points[at], to]);

test("a path is walked a segment at a time", () => {
  const corner = path([0, 0], [1, 0], [1, 1]);
  expect(walked(corner, 0.75)).toEqual(path([0, 0], [1, 0], [1, 0.5]));
  expect(walked(corner, 2)).toEqual(corner);
  expect(walked([], 0.5)).toEqual([]);
});

test("a step that ends far away is still seen crossing the frame", () => {
  expect(walked(path([0, 0], [1000, 0]), 0.5)).toEqual(path([0, 0], [0.5, 0]));
});

test("a path leaves the frame at the first edge that it meets", () => {
  expect(exit(path([0.4, 0.5], [0.5, 0.5], [1.5, -3.5]))?.at).toEqual([0.625, 0]);
  expect(exit(path([0.4, 0.5], [0.5, 0.5]))).toBeUndefined();
});
