import { sum } from '../figures.js';

const STEPS = 12;
/** This much of a penalty on large weights keeps signals that overlap from cancelling each other out. */
const RIDGE = 0.3;

/** Holds the candidates of one query. Each has a row of measures, and a grade that is 0 unless it answers the query. */
export interface Example {
  measures: number[][];
  grades: number[];
  /** This is how much the query counts in the loss. */
  importance: number;
}

const dot = (a: number[], b: number[]) => a.reduce((total, value, i) => total + value * b[i], 0);

/** Finds, by Newton's method, the weights under which a softmax over the candidates gives the right ones the most. */
export function fitSoftmax(examples: Example[]): number[] {
  const answered = examples.filter(({ grades }) => grades.some(Boolean));
  let weights = answered[0].measures[0].map(() => 0.5);
  for (let step = 0; step < STEPS; step++) {
    const gradient = weights.map((weight) => RIDGE * weight);
    const hessian = weights.map((_, k) => weights.map((__, l) => (k === l ? RIDGE : 0)));
    for (const example of answered) addDerivatives(example, weights, gradient, hessian);
    const change = solve(hessian, gradient);
    // A whole step can overshoot while the weights are still far off.
    weights = weights.map((weight, k) => weight - (step < 2 ? 0.6 : 1) * change[k]);
  }
  return weights;
}

function addDerivatives(
  { measures, grades, importance }: Example,
  weights: number[],
  gradient: number[],
  hessian: number[][],
): void {
  const shares = (values: number[]) => {
    const total = sum(values);
    return values.map((value) => value / total);
  };
  const chances = shares(measures.map((row) => Math.exp(dot(row, weights))));
  const wanted = shares(chances.map((chance, i) => chance * grades[i]));
  const means = weights.map((_, k) => sum(measures.map((row, i) => chances[i] * row[k])));
  measures.forEach((row, i) => {
    row.forEach((value, k) => {
      gradient[k] += importance * (chances[i] - wanted[i]) * value;
      const spread = importance * chances[i] * (value - means[k]);
      for (let l = 0; l < row.length; l++) hessian[k][l] += spread * (row[l] - means[l]);
    });
  });
}

/** The matrix is positive definite, so elimination needs no pivoting. */
function solve(matrix: number[][], vector: number[]): number[] {
  const rows = matrix.map((row, k) => [...row, vector[k]]);
  rows.forEach((pivot, k) => {
    for (const row of rows.filter((other) => other !== pivot)) {
      const factor = row[k] / pivot[k];
      pivot.forEach((value, column) => (row[column] -= factor * value));
    }
  });
  return rows.map((row, k) => row[rows.length] / row[k]);
}
