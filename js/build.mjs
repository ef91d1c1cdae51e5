// One small bundle a widget, since anywidget sends and runs the module again for every instance.
// Name some to build only those: `node build.mjs trace pairs`.
import { build } from "esbuild";

const entries = {
  store: "src/store.ts",
  trace: "src/views/trace.ts",
  pairs: "src/views/pairs.ts",
  parallel: "src/views/parallel.ts",
  markup: "src/views/markup.ts",
  figure: "src/figure/index.ts",
  playground: "src/playground/index.ts",
  report: "src/report.ts",
  views: "src/views.css",
  page: "src/page.css",
};
const named = process.argv.slice(2);

await build({
  entryPoints: Object.fromEntries(Object.entries(entries).filter(([name]) => !named.length || named.includes(name))),
  outdir: "../bayestrouble/static",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
});
