// Sending again what may be sent twice.

import { Problem } from "./api.js";

const ATTEMPTS = 4;
const LONGEST_WAIT_MS = 5000;

/** A body that breaks off is a TypeError. */
export const mayPass = (error) =>
  error instanceof Problem ? error.retryable : error instanceof TypeError;

export const backOff = (failures) =>
  new Promise((wake) => setTimeout(wake, Math.min(LONGEST_WAIT_MS, 250 * 2 ** failures)));

export async function retrying(send) {
  for (let failures = 0; ; failures += 1) {
    try {
      return await send();
    } catch (error) {
      if (!mayPass(error) || failures + 1 === ATTEMPTS) throw error;
    }
    await backOff(failures);
  }
}
