// A conversation is named by its id and, if it is someone else's, by `@` and their name.

import { me, path } from "./api.js";

export const conversationHref = (id, user) =>
  user === me.user ? path`#/conversations/${id}` : path`#/conversations/${id}@${user}`;

export const conversationUrl = (id, user) => path`api/conversations/${id}?user=${user}`;

/** From what follows `#/conversations/`. */
export function urlOfNamed(name) {
  const [id, user] = name.split(/@(.*)/s);
  return user === undefined ? path`api/conversations/${id}` : conversationUrl(id, user);
}
