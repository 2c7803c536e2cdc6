from packages import Conda
from stage import crash, snapshot
from truth import case, kind, names, says

NODE = Conda("conda-node22", "nodejs=22", symbols=True)


def node(script, options=""):
    return f"node --v8-pool-size=1 {options} -e '{script}'"


case("node-heap-limit", [NODE, NODE],
     crash(node("for (a = [];;) a.push({a})", "--max-old-space-size=16")), "abort out-of-memory",
     says(r"FATAL ERROR: .*(JavaScript heap out of memory)") | kind("out-of-memory"))
case("node-process-abort", NODE, crash(node("process.abort()")), "abort", names("node::Abort"))
case("node-failed-check", [NODE, NODE], crash(node('process.binding("fs").open()')),
     "abort assertion", says(r"Assertion failed: (.*)") | names("node::fs::Open"))
case("node-uncaught", NODE,
     crash(node('throw new Error("no such order")', "--abort-on-uncaught-exception")),
     "trap abort uncaught-exception",
     says(r"Uncaught Error: (.*)") | names(r"v8::internal::Isolate::(Throw|CreateMessageOrAbort)"),
     vague="illegal-instruction")
case("node-idle", NODE,
     snapshot(node('net.createServer().listen("socket", () => console.log("ready"))')), "snapshot",
     kind("snapshot"))
