// The page's scripts. Paths start at the repository's root, where `make eslint` runs.

import js from "@eslint/js";
import globals from "globals";

const SCRIPTS = "gateway/ponder_gateway/page/scripts";

// These are older than the linter. Add none.
const EXEMPT = [
  "{api,conversations,dom,events,format,history,icons}.js",
  "{main,notices,original,pages,reader,sidebar,sign-in}.js",
  "analytics/{charts,view}.js",
  "ask/{actions,answer,citations,composer,dropping,options,thinking,turn,view}.js",
  "inspect/{timeline,view}.js",
  "library/{picking,progress,readers,uploads,view}.js",
  "markdown/{blocks,inline}.js",
  "tables/{chart,grid,rows}.js",
  "transcript/{lines,player,view}.js",
];

export default [
  { ignores: EXEMPT.map((names) => `${SCRIPTS}/${names}`) },
  { ...js.configs.recommended, languageOptions: { globals: globals.browser } },
];
