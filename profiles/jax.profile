; JAX 0.6 to 0.10. Each object's class is checked before it is believed.
[profile jax]
description = JAX: the transformations and named scopes that are being traced
modules = libjax_common.so
; What throws a status, hands work between threads, or leads from Python to C++.
skip = xla::ValueOrThrow* | xla::ThrowIfError* | absl::*::Mutex::* | absl::*::CondVar::* |
    absl::*::Notification::* | absl::*synchronization_internal::* | AbslInternal* |
    absl::*internal_any_invocable::* | Eigen::*::WaitForWork | Eigen::EventCount::* |
    tsl::*::ThreadFn | tsl::AsyncValue::* | tsl::internal::PromiseBase* | tsl::RunWhenReady* |
    tsl::internal::LogMessage* | nanobind::detail::nb_* | jax::WeakrefLRUCache*

[define]
nothing = first(filter(list(0), false))
unrecognised = only(list(0, 1))
known(value, class) = is($value, $class) ? $value : $unrecognised

; The current trace was in a threading.local, and is now among a thread's native options.
options = at("options", (void *)symbol("jax::ThreadLocalConfigState::Instance()::state")).values
native_trace = !(void *)symbol("jax::ThreadLocalConfigState::Instance()::state") ? $nothing
    : only(map($options, (is(object($it), "Trace") ?? false) ? object($it) : $nothing))
context = module("jax._src.core").trace_ctx
current = is($context, "_local") ? ($context.trace ? $known($context.trace, "Trace") : $nothing) : $native_trace

; While a primitive is handled, the traces that were in force are only in its frame.
parents(trace) = chain($trace, $node.parent_trace ?? 0)
set_aside = filter(frames("*bind", prev_trace ?? 0), is($it, "Trace") ?? false)
stacks = map(concat(list(list($current), $set_aside)), $parents($it))
is_longest(one, all) = !size(filter($all, size($it) > size($one)))
longest(all) = first(filter($all, $is_longest($it, $all)))

; Older releases make grad of a JVPTrace on a JaxprTrace. scan and cond are traced as jit is.
word(trace) = is($trace, "DynamicJaxprTrace") ? `{$trace.frame.debug_info.traced_for}` ?? $unrecognised
    : is($trace, "BatchTrace") ? "vmap"
    : is($trace, "LinearizeTrace") ? "grad"
    : is($trace, "JVPTrace") ? (is($trace.parent_trace, "JaxprTrace") ? "grad" : "jvp")
    : is($trace, "ShardMapTrace") ? "shard_map"
    : is($trace, "MapTrace") ? "pmap"
    : is($trace, "RematTrace") ? "checkpoint"
    : is($trace, "Trace") ? unqualified(typename($trace))
    : $unrecognised
is_plumbing(trace) = is($trace, "EvalTrace") || is($trace, "JaxprTrace")

source = $known(module("jax._src.source_info_util")._source_info_context.context, "SourceInfo")
parts(info) = $known($info.name_stack, "NameStack").stack ?? $unrecognised

[layout options]
values = vector<void*>
check = size(values) <= 4096

[list transformations]
title = Transformations
scope = thread
each = $current ? map(filter(reverse($longest($stacks)), !$is_plumbing($it)), $word($it)) : $nothing
line = {$it}
field.name = {$it}

[list trace]
title = Named scopes
scope = thread
each = $source ? map(filter($parts($source), !is($it, "Transform")), $known($it, "Scope").name) : $nothing
line = {$it}
field.name = {$it}
