; MindSpore 1.1 to 2.7.
[profile mindspore]
description = MindSpore's graph compiler: trace contexts and the parser's debug info
detect = mindspore::trace_context_stack_ | mindspore::TraceManager::trace_context_stack_ |
    mindspore::TraceManager::CurrentContextInfo
detect-class = mindspore::TraceInfo
versions = 2.3 | 2.2 | 2.0 | 1.6 | 1.1
skip = mindspore::LogWriter::*

[define]
found = recognise("Stack", 'mindspore::trace_context_stack_' ??
    'mindspore::TraceManager::trace_context_stack_')
stack = $found.contexts ?? $found
all_valid(list) = size($list) <= 1000 && size(filter($list, valid($it))) == size($list)
has_valid_links(o) = (!$o.location_ || valid(*$o.location_)) && (!$o.trace_info_ || valid(*$o.trace_info_))
is_debug_info(o) = is($o, "mindspore::DebugInfo") && $has_valid_links($o) && size($o.name_) < 4096
latest_variable = 'mindspore::parser_debug_info_' ?? 'mindspore::record_debug_info_' ??
    'mindspore::TraceManager::record_debug_info_' ??
    'mindspore::TraceManager::parse_or_resolve_debug_info_'
latest = $latest_variable ?? (&$latest_variable ? recognise("Latest", $latest_variable).info : 0)
flag = (bool)('mindspore::parser_debug_info_flag_' ?? 'mindspore::record_debug_info_flag_' ??
    'mindspore::TraceManager::record_debug_info_flag_')

; A graph's stored line is that of its decorators; the one to show is that of its "def". Without
; DWARF the graph is read in the first layout that fits it, and has no line if none does.
is_graph(info) = is(*$info, "mindspore::GraphDebugInfo")
ends_graph(o) = valid($o.func_graph_) && valid(*(Owner *)&$o.deco_loc_) &&
    (!$o.deco_loc_ || valid(*$o.deco_loc_) && $o.deco_loc_->file_name_ == $o.base.location_->file_name_)
lines(at) = $at ? $at->line_end_ - $at->line_ + 1 : 0
; Only DWARF has unique_id_, which spares other builds the search for the type.
typed_graph(info) = sizeof($info->unique_id_) ? (mindspore::GraphDebugInfo *)$info : 0
shift(info) = !$is_graph($info) ? 0 : $lines($typed_graph($info)->deco_loc_) ??
    first(map(filter(list(*(Graph20 *)$info, *(Graph24 *)$info, *(Graph *)$info), valid($it)),
        $lines($it.deco_loc_)))
place(at, shift) = `{$at->file_name_}{`:{$at->line_ + $shift}{
    $at->line_end_ > $at->line_ + $shift ? `~{$at->line_end_}` : ""}{
    $at->column_ >= 0 ? `, {$at->column_}~{$at->column_end_}` : ""}` ?? ", line unknown"}`
; An id is 0 until it is first asked for, and a name that has one does not exist before then.
node_name(node) = $node->id_ ? `{$node->type_name_}_{$node->id_}` : `an unnamed {$node->type_name_ ? $node->type_name_ : "node"}`
debug_name(info) = $info->debug_name_ ?? ""
name(info) = $info->name_ ? $info->name_
    : $debug_name($info) ? $debug_name($info)
    : $is_graph($info) ? ($info->debug_name_ ? "" : "_anonymous_") ?? "a graph"
    : is(*$info, "mindspore::NodeDebugInfo") ? $node_name($info) ?? "a node" : "a debug info"
described(info) = `{$name($info)}{$info->location_ ? ` ({$place($info->location_, $shift($info))})` : ""}`

; From 1.6 on, a trace's name is only in the code of its name(). A class that is not listed, or
; whose name has a number that cannot be read, goes by the name of the class.
kinds = " Phi=phi IfStmtTrueBranch=if_true IfStmtFalseBranch=if_false IfStmtAfterBranch=if_after
    IfExpTrueBranch=ifexp_true IfExpFalseBranch=ifexp_false Copy=copy Iterator=iterator
    WhileHeader=while_header WhileBody=while_body WhileAfter=while_after ForHeader=for_header
    ForBody=for_body ForRolledBody=for_rolled_body ForAfter=for_after LoopEnd=loop_end
    GradFpropApp=grad_fprop_app GradBpropApp=grad_bprop_app GradFprop=grad_fprop GradBprop=grad_bprop
    GradSens=grad_sens GradOperation=grad_ops VmapOperation=vmap_ops ForceBool=force_bool
    ForceWhileCond=force_while_cond ExpandJ=expand_j GenMetaFuncGraph=GenMetaFuncGraph
    EvaluatorGenGraph=GenEvaluatorGraph Parse=parse Resolve=resolve Transform=transform
    GenerateVarArg=GenerateVarArg GenerateKwArg=GenerateKwArg PartialTransform=PartialTransform
    GetEnv=get_env DoSignature=DoSignature CombileLikeGraphs=CombileLike GraphReusing=CellReusing
    SegmentTransform=segment_transform Opt=opt ListComp=ListComp DictComp=DictComp
    MixedPrecision=MixedPrecision Shard=shard_ops AddAttr=addattr_ops Assert=Assert Inplace=inplace
    TypeJoin=type_join"
listed_kind(class) = replace(`{$class}{$kinds}`, "^Trace(\\w+)\\b.* \\1=(\\S+).*|^(\\S+).*", "\\2\\3")
equiv(trace) = sizeof(*(mindspore::TraceEquiv *)$trace) ? `equiv{$trace->equiv_id_ ?? ""}` : ""
kind(trace) = (is(*$trace, "mindspore::TraceSpecialize") ? `specialize{$trace->counter_}`
    : is(*$trace, "mindspore::TraceEquiv") ? $equiv($trace)
    : $trace->name_) ?? $listed_kind(unqualified(typename(*$trace)))
; Traces and debug infos alternate, back to the first that has a location.
traces(trace) = chain($trace, $node->debug_info_->location_ ? nullptr : $node->debug_info_->trace_info_)
history(trace) = join(map($traces($trace), `{$kind($it)} of {$described($it->debug_info_)}`), ", from ")
origin(trace) = last($traces($trace))->debug_info_
location(context) = $context.location_ ? $context.location_ : $origin($context.trace_info_)->location_
own_shift(context) = $context.location_ ? 0 : $shift($origin($context.trace_info_))
function_of(context) = $context.func_name_ ?? ""
shadows(info) = map($info->shadow_debug_infos_map_,
    `{$name($it[0])} was inlined at {$described($it[1])}`) ?? list("")

[list trace]
title = Trace context, innermost first
scope = thread
each = reverse($stack)
line = {$it.location_ ? $place($it.location_, 0) : ""}{$it.location_ && $it.trace_info_ ? " in " : ""}{
    $history($it.trace_info_)}{$function_of($it) ? ` [function {$function_of($it)}]` : ""}
details = concat(map($traces($it.trace_info_), $shadows($it->debug_info_)))
field.location = {$place($location($it), $own_shift($it)) ?? ""}
field.function = {$function_of($it)}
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

; Without DWARF. Every pointer must lead to what its class or its shape says, or the next version is
; tried.
[layout Stack]
version = 2.3 | 2.2 | 2.0 | 1.6
contexts = vector<Context>
empty = !contexts
check = $all_valid(contexts)

[layout Stack]
version = 1.1
contexts = deque<shared_ptr<Context>>
empty = !contexts
check = $all_valid(map(contexts, *$it))

[layout Context]
version = 2.3 | 2.2
location_ = shared_ptr<Location>
trace_info_ = shared_ptr<TraceInfo>
check = (location_ || trace_info_) && $has_valid_links(*this)

[layout Context]
location_ = shared_ptr<Location>
trace_info_ = shared_ptr<TraceInfo>
func_name_ = string
check = (location_ || trace_info_ || func_name_) && $has_valid_links(*this) && size(func_name_) < 4096

[layout Location]
file_name_ = string
line_ = int
column_ = int
line_end_ = int
column_end_ = int
check = size(file_name_) > 0 && size(file_name_) < 4096 && line_ >= 0 && line_ < 10000000 &&
    line_end_ < 10000000 && column_ >= -1 && column_ < 100000 && column_end_ >= -1 && column_end_ < 100000

[layout TraceInfo]
virtuals = vtable
debug_info_ = shared_ptr<DebugInfo>
check = is(*this, "mindspore::TraceInfo") && valid(*debug_info_)

[layout TraceInfo]
version = 1.1
virtuals = vtable
debug_info_ = shared_ptr<DebugInfo> @ 24
check = is(*this, "mindspore::TraceInfo") && valid(*debug_info_)

[layout DebugInfo]
virtuals = vtable
trace_info_ = shared_ptr<TraceInfo> @ 32
location_ = shared_ptr<Location>
name_ = string
check = $is_debug_info(*this)

[layout DebugInfo]
version = 1.6
virtuals = vtable
trace_info_ = shared_ptr<TraceInfo> @ 24
location_ = shared_ptr<Location>
name_ = string
check = $is_debug_info(*this)

[layout DebugInfo]
version = 1.1
virtuals = vtable
trace_info_ = shared_ptr<TraceInfo> @ 40
location_ = shared_ptr<Location>
name_ = string
check = $is_debug_info(*this)

[layout Latest]
info = shared_ptr<DebugInfo>
empty = !info
check = valid(*info)

; A shared or weak pointer to anything.
[layout Owner]
object = size_t
counter = Counter*
check = object ? valid(*counter) : !counter

[layout Counter]
virtuals = vtable
check = is(*this, "std::_Sp_counted_base<*>")

; 2.0 to 2.2.
[layout Graph20]
base = DebugInfo
inlined_ = unsigned char
func_graph_ = Owner
deco_loc_ = shared_ptr<Location>
check = inlined_ <= 1 && $ends_graph(*this)

; From 2.4 on. The three numbers are a vector.
[layout Graph24]
base = DebugInfo
debug_name_ = string
shadows = Table
begin = size_t
end = size_t
limit = size_t
is_reusing_ = unsigned char
func_graph_ = Owner
deco_loc_ = shared_ptr<Location>
check = size(debug_name_) < 4096 && begin <= end && end <= limit && (begin || !limit) &&
    is_reusing_ <= 1 && $ends_graph(*this)

[layout Graph]
version = 2.3 | 2.2
base = DebugInfo
debug_name_ = string
shadows = Table
func_graph_ = Owner
deco_loc_ = shared_ptr<Location>
check = size(debug_name_) < 4096 && $ends_graph(*this)

[layout Graph]
base = DebugInfo
func_graph_ = Owner
deco_loc_ = shared_ptr<Location>
check = $ends_graph(*this)

[layout Table]
last = long @ 48
