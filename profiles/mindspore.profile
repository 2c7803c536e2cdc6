; MindSpore 1.1 to 2.7.
[profile mindspore]
description = MindSpore's graph compiler: trace contexts and the parser's debug info
detect = mindspore::trace_context_stack_ | mindspore::TraceManager::trace_context_stack_ |
    mindspore::TraceManager::CurrentContextInfo
skip = mindspore::LogWriter::*

[define]
stack = 'mindspore::trace_context_stack_' ?? 'mindspore::TraceManager::trace_context_stack_'
latest = 'mindspore::parser_debug_info_' ?? 'mindspore::record_debug_info_' ??
    'mindspore::TraceManager::record_debug_info_' ??
    'mindspore::TraceManager::parse_or_resolve_debug_info_'
flag = 'mindspore::parser_debug_info_flag_' ?? 'mindspore::record_debug_info_flag_' ??
    'mindspore::TraceManager::record_debug_info_flag_'

; A graph's stored line is that of its decorators; the one to show is that of its "def".
decorator(info) = ((mindspore::GraphDebugInfo *)$info)->deco_loc_
shift(info) = is(*$info, "mindspore::GraphDebugInfo") && $decorator($info)
    ? $decorator($info)->line_end_ - $decorator($info)->line_ + 1 : 0
place(at, shift) = `{$at->file_name_}:{$at->line_ + $shift}{
    $at->line_end_ > $at->line_ + $shift ? `~{$at->line_end_}` : ""}{
    $at->column_ >= 0 ? `, {$at->column_}~{$at->column_end_}` : ""}`
name(info) = $info->name_ ? $info->name_
    : ($info->debug_name_ ?? "") ? $info->debug_name_
    : is(*$info, "mindspore::GraphDebugInfo") ? "_anonymous_"
    : `{((mindspore::NodeDebugInfo *)$info)->type_name_}_{$info->id_}` ?? "unnamed"
described(info) = `{$name($info)}{$info->location_ ? ` ({$place($info->location_, $shift($info))})` : ""}`

; From 1.6 on, a trace's only name is its class: TraceIfStmtTrueBranch is "if_true".
kind(trace) = $trace->name_ ?? replace(replace(replace(unqualified(typename(*$trace)),
    "^Trace|Stmt|Branch$", ""), "(?<=.)[A-Z]", "_\\0"), ".+", "\\L\\0")
; Traces and debug infos alternate, back to the first that has a location.
traces(trace) = chain($trace, $node->debug_info_->location_ ? nullptr : $node->debug_info_->trace_info_)
history(trace) = join(map($traces($trace), `{$kind($it)} of {$described($it->debug_info_)}`), ", from ")
origin(trace) = last($traces($trace))->debug_info_
location(context) = $context.location_ ? $context.location_ : $origin($context.trace_info_)->location_
own_shift(context) = $context.location_ ? 0 : $shift($origin($context.trace_info_))
shadows(info) = map($info->shadow_debug_infos_map_,
    `{$name($it[0])} was inlined at {$described($it[1])}`) ?? list("")

[list trace]
title = Trace context, innermost first
scope = thread
each = reverse($stack)
line = {$it.location_ ? $place($it.location_, 0) : ""}{$it.location_ && $it.trace_info_ ? " in " : ""}{
    $history($it.trace_info_)}
details = concat(map($traces($it.trace_info_), $shadows($it->debug_info_)))
field.location = {$place($location($it), $own_shift($it)) ?? ""}
field.kind = {$it.trace_info_ ? $kind($it.trace_info_) : ""}
field.class = {$it.trace_info_ ? unqualified(typename(*$it.trace_info_)) : ""}
source.file = $location($it)->file_name_
source.line = $location($it)->line_ + $own_shift($it)
source.column = $location($it)->column_
source.end-line = $location($it)->line_end_
source.end-column = $location($it)->column_end_
source.text = $own_shift($it) ? "" : $location($it)->line_str_ ?? ""

; Popping a context does not reset it, so it may be older than the stack.
[value parser]
title = Parser's latest debug info
scope = thread
when = $latest || ($flag ?? false)
line = {!$latest ? "none" : `{$described($latest)}{
    !$latest->location_ && $latest->trace_info_ ? `, from {$history($latest->trace_info_)}` : ""}`}{
    ($flag ? "; recording is on" : "; recording is off") ?? ""}
field.flag = {$flag ?? ""}
source.file = $latest->location_->file_name_
source.line = $latest->location_->line_ + $shift($latest)
source.column = $latest->location_->column_
source.end-line = $latest->location_->line_end_
source.end-column = $latest->location_->column_end_
source.text = $shift($latest) ? "" : $latest->location_->line_str_ ?? ""

; Collisions spill into slots past the mask, and a free slot holds garbage.
[type robin_hood::detail::Table<*>]
optional = yes
items = map(filter(array(mKeyVals, mMask ? mMask + 1 + (mMaxNumElementsAllowed < 255 ? mMaxNumElementsAllowed : 255) : 0),
    mInfo[$index]), list($it.mData.first, $it.mData.second))

[type mindspore::Location]
summary = {$place(this, 0)}

[type mindspore::DebugInfo]
summary = {$described(this)}

[type mindspore::TraceInfo]
summary = {$history(this)}
