// The overlay: a sink that keeps the latest frames and counters, and the Dear ImGui window that shows them. It is one
// file so that an engine can add it to any build.
#ifndef GPULAP_DISABLE
#include <gpulap/overlay.h>
#include <gpulap/pacing.h>

#include <imgui.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace {

constexpr uint32_t default_window_frames = 240;
constexpr int64_t refresh_interval_ns = 250000000; // figures that change faster cannot be read
constexpr uint16_t max_lane_rows = 5;
constexpr int64_t bars_across_frame = 1000;    // a shorter scope would be thinner than a pixel
constexpr uint32_t least_pacing_frames = 1000; // so that a hitch stays long enough to be read
constexpr size_t max_counters = 256;

constexpr ImU32 frame_color = IM_COL32(77, 148, 214, 255);
constexpr ImU32 slow_color = IM_COL32(232, 112, 84, 255);
constexpr ImU32 notice_color = IM_COL32(240, 196, 92, 255);
constexpr ImU32 share_color = IM_COL32(77, 148, 214, 110);
constexpr ImU32 plot_color = IM_COL32(255, 255, 255, 14);

// ---- What the sink keeps ----

struct bar {
    std::string name;
    int64_t offset_ns;
    int64_t duration_ns;
    uint16_t row;
};

struct queue_lane {
    std::string name;
    int64_t busy_ns;
    std::vector<bar> bars;
};

struct kept_frame {
    gpulap_frame_id id;
    int64_t duration_ns;
    uint32_t dropped_scopes;
    std::vector<queue_lane> lanes;
};

struct counter {
    double number;
    double peak;
    uint8_t unit;
};

struct history {
    std::deque<std::shared_ptr<const kept_frame>> frames;
    std::map<std::string, counter> counters;
    bool has_more_counters = false;
    uint64_t frames_lost = 0;
    std::string capture_notice;
};

std::shared_ptr<const kept_frame> keep_frame(const gpulap_frame &frame) {
    const auto kept = std::make_shared<kept_frame>(kept_frame{frame.id, frame.duration_ns, frame.dropped_scopes, {}});
    for (uint32_t queue = 0; queue < frame.queue_count; queue++)
        kept->lanes.push_back({frame.queues[queue].name, frame.queues[queue].busy_ns, {}});
    struct {
        uint8_t queue;
        uint16_t row;
    } open[GPULAP_MAX_DEPTH];
    const int64_t shortest_ns = std::max<int64_t>(frame.duration_ns / bars_across_frame, 1);
    for (const gpulap_scope *scope = frame.scopes; scope != frame.scopes + frame.scope_count; scope++) {
        const bool is_inside = scope->depth && open[scope->depth - 1].queue == scope->queue;
        const uint16_t row = is_inside ? uint16_t(open[scope->depth - 1].row + 1) : 0;
        open[scope->depth] = {scope->queue, row};
        if (scope->duration_ns >= shortest_ns && row < max_lane_rows)
            kept->lanes[scope->queue].bars.push_back(
                {scope->name, scope->begin_ns - frame.begin_ns, scope->duration_ns, row});
    }
    return kept;
}

// ---- Text ----

double to_ms(int64_t time_ns) {
    return double(time_ns) / 1e6;
}

template <typename... Arguments> std::string format(const char *pattern, Arguments... arguments) {
    char text[128];
    (void)std::snprintf(text, sizeof text, pattern, arguments...);
    return text;
}

std::string format_ms(int64_t time_ns) {
    return time_ns < 0 ? "-" : format("%.3f", to_ms(time_ns));
}

std::string format_number(double number, uint8_t unit) {
    if (unit == GPULAP_UNIT_NANOSECONDS)
        return format("%.3f ms", number / 1e6);
    if (unit != GPULAP_UNIT_BYTES)
        return format(unit == GPULAP_UNIT_PERCENT ? "%.1f%%" : "%.10g", number);
    const char *symbol = gpulap_scale_bytes(&number);
    return format("%.*f %s", symbol[0] == 'B' ? 0 : 1, number, symbol);
}

void show_notice(const std::string &text) {
    ImGui::PushStyleColor(ImGuiCol_Text, notice_color);
    ImGui::TextWrapped("%s", text.c_str());
    ImGui::PopStyleColor();
}

// A table's next cell, aligned right, over a bar that fills `share` of it.
void show_cell(const std::string &text, double share = 0) {
    ImGui::TableNextColumn();
    const ImVec2 at = ImGui::GetCursorScreenPos();
    const float width = ImGui::GetContentRegionAvail().x;
    if (share > 0)
        ImGui::GetWindowDrawList()->AddRectFilled(
            at, {at.x + width * float(std::min(share, 1.0)), at.y + ImGui::GetTextLineHeight()}, share_color);
    ImGui::SetCursorScreenPos({at.x + std::max(width - ImGui::CalcTextSize(text.c_str()).x, 0.0f), at.y});
    ImGui::TextUnformatted(text.c_str());
}

// The first column takes the room that the others, `digits` wide, leave.
bool begin_figures(const char *first_heading, const std::vector<const char *> &headings, float digits) {
    if (!ImGui::BeginTable(first_heading, int(headings.size()) + 1, ImGuiTableFlags_RowBg | ImGuiTableFlags_PadOuterX))
        return false;
    ImGui::TableSetupColumn(first_heading, ImGuiTableColumnFlags_WidthStretch);
    for (const char *heading : headings)
        ImGui::TableSetupColumn(heading, ImGuiTableColumnFlags_WidthFixed, digits * ImGui::CalcTextSize("0").x);
    ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
    ImGui::TableNextColumn();
    ImGui::TextUnformatted(first_heading);
    for (const char *heading : headings)
        show_cell(heading);
    return true;
}

// ---- The lanes ----

ImU32 color_of_name(const std::string &name) {
    return ImColor::HSV(float(std::hash<std::string>()(name) % 360) / 360, 0.45f, 0.58f);
}

void show_lane(const queue_lane &queue, int64_t frame_ns, uint16_t rows) {
    ImGui::TextUnformatted(queue.name.c_str());
    if (queue.busy_ns >= 0) {
        ImGui::SameLine();
        ImGui::TextDisabled("busy %.3f ms", to_ms(queue.busy_ns));
    }
    const float row_height = ImGui::GetTextLineHeight() + 4, width = ImGui::GetContentRegionAvail().x;
    const double pixels_per_ns = width / double(std::max<int64_t>(frame_ns, 1));
    ImGui::Dummy({width, row_height * float(rows)});
    const ImVec2 origin = ImGui::GetItemRectMin();
    const bool is_hovered = ImGui::IsItemHovered();
    ImDrawList *canvas = ImGui::GetWindowDrawList();
    canvas->AddRectFilled(origin, ImGui::GetItemRectMax(), plot_color);
    for (const bar &scope : queue.bars) {
        const ImVec2 from(origin.x + float(double(scope.offset_ns) * pixels_per_ns),
                          origin.y + float(scope.row) * row_height);
        const ImVec2 to(from.x + std::max(float(double(scope.duration_ns) * pixels_per_ns) - 1, 1.0f),
                        from.y + row_height - 1);
        canvas->AddRectFilled(from, to, color_of_name(scope.name));
        const ImVec4 clip(from.x, from.y, to.x - 2, to.y);
        if (to.x - from.x > 2 * row_height)
            canvas->AddText(nullptr, 0, {std::floor(from.x) + 4, from.y + 1}, IM_COL32_WHITE, scope.name.c_str(),
                            nullptr, 0, &clip);
        if (is_hovered && ImGui::IsMouseHoveringRect(from, to))
            ImGui::SetTooltip("%s\n%.3f ms, from %.3f ms", scope.name.c_str(), to_ms(scope.duration_ns),
                              to_ms(scope.offset_ns));
    }
}

// ---- The tree ----

bool is_estimated(const gpulap_path &path) {
    return path.calls[GPULAP_STATUS_SAT_OUT] && path.time.frame_count;
}

double total_ns(const gpulap_path &path) {
    return double(std::max<int64_t>(path.time.mean_ns, 0)) * double(path.frames_run);
}

// The further end of the mean's interval, as a share of the mean.
std::string format_margin(const gpulap_path &path) {
    const int64_t mean_ns = path.time.mean_ns;
    const double margin = double(std::max(path.mean_high_ns - mean_ns, mean_ns - path.mean_low_ns)) / double(mean_ns);
    return !is_estimated(path) ? "" : margin < 1 ? format("%.1f%%", 100 * margin) : ">100%";
}

void show_path_details(const gpulap_path &path) {
    ImGui::BeginTooltip();
    ImGui::Text("%s, on %s", path.name, path.queue_name);
    if (*path.site.file)
        ImGui::TextDisabled("%s:%u", path.site.file, path.site.line);
    ImGui::Text("min %s ms, max %s ms", format_ms(path.time.min_ns).c_str(), format_ms(path.time.max_ns).c_str());
    if (is_estimated(path))
        ImGui::Text("~ mean from samples: %s to %s ms, with 95%% confidence", format_ms(path.mean_low_ns).c_str(),
                    format_ms(path.mean_high_ns).c_str());
    for (int status = 0; status < GPULAP_STATUS_COUNT; status++)
        if (path.calls[status])
            ImGui::Text("%.0f calls %s", double(path.calls[status]), gpulap_status_name(gpulap_status(status)));
    if (path.side_work_runs)
        ImGui::Text("%.0f times as side work, outside any frame", double(path.side_work_runs));
    if (path.self_estimated)
        ImGui::TextUnformatted("~ self time is worked out from means, since scopes sat out");
    ImGui::EndTooltip();
}

// Its share is of `whole_ns`.
void show_path_figures(const gpulap_path &path, double whole_ns, bool has_margins) {
    show_cell(format_ms(path.time.last_ns));
    show_cell((is_estimated(path) ? "~" : "") + format_ms(path.time.mean_ns));
    if (has_margins)
        show_cell(format_margin(path));
    for (const int64_t time_ns : {path.time.p50_ns, path.time.p95_ns, path.time.p99_ns})
        show_cell(format_ms(time_ns));
    show_cell((path.self_estimated ? "~" : "") + format_ms(path.self_ns));
    show_cell(format(path.calls_per_frame < 1000 ? "%.2f" : "%.0f", path.calls_per_frame));
    show_cell(std::to_string(path.calls[GPULAP_STATUS_TIMED]));
    const double share = std::min(total_ns(path) / whole_ns, 1.0);
    const bool has_share = path.time.frame_count && whole_ns > 0;
    show_cell(has_share ? format("%.1f%%", 100 * share) : "-", has_share ? share : 0);
}

void show_tree(const gpulap_summary &summary) {
    const double frames_ns = double(std::max<int64_t>(summary.frame.mean_ns, 0)) * double(summary.frame_count);
    double side_work_ns = 0;
    bool has_margins = false;
    for (uint32_t i = 0; i < summary.order_count; i++) {
        const gpulap_path &path = summary.paths[summary.order[i]];
        side_work_ns += path.side_work_runs && !path.depth ? total_ns(path) : 0;
        has_margins |= is_estimated(path);
    }
    std::vector<const char *> headings = {"last", "mean", "p50", "p95", "p99", "self", "calls", "samples", "share"};
    if (has_margins)
        headings.insert(headings.begin() + 2, "+/-");
    if (!begin_figures("ms", headings, 7))
        return;
    uint16_t open_depth = 0;
    for (uint32_t i = 0; i < summary.order_count; i++) {
        const gpulap_path &path = summary.paths[summary.order[i]];
        if (path.depth > open_depth)
            continue;
        for (; open_depth > path.depth; open_depth--)
            ImGui::TreePop();
        const bool is_leaf = i + 1 == summary.order_count || summary.paths[summary.order[i + 1]].depth <= path.depth;
        const ImGuiTreeNodeFlags flags = ImGuiTreeNodeFlags_SpanFullWidth | (is_leaf ? ImGuiTreeNodeFlags_Leaf : 0) |
                                         (path.depth < 2 ? ImGuiTreeNodeFlags_DefaultOpen : 0);
        const bool names_queue = path.queue != (path.depth ? summary.paths[path.parent].queue : 0);
        ImGui::TableNextRow();
        ImGui::TableNextColumn();
        if (ImGui::TreeNodeEx(reinterpret_cast<void *>(uintptr_t(summary.order[i])), flags,
                              names_queue ? "%s [%s]" : "%s", path.name, path.queue_name))
            open_depth++;
        if (ImGui::IsItemHovered())
            show_path_details(path);
        if (ImGui::IsItemVisible())
            show_path_figures(path, frames_ns + (path.side_work_runs ? side_work_ns : 0), has_margins);
    }
    for (; open_depth; open_depth--)
        ImGui::TreePop();
    ImGui::EndTable();
}

// ---- Why frames are slow ----

void show_hitches(const gpulap_pacing_summary &pacing) {
    if (!ImGui::CollapsingHeader(format("Hitches: %.0f###hitches", double(pacing.hitch_count)).c_str()))
        return;
    for (const gpulap_hitch *hitch = pacing.hitches; hitch != pacing.hitches + pacing.listed_hitch_count; hitch++)
        ImGui::TextWrapped("frame %.0f, %s ms: %s", double(hitch->frame.id),
                           format_ms(hitch->frame.duration_ns).c_str(), hitch->text);
}

void show_gaps(const gpulap_pacing_summary &pacing) {
    if (!pacing.gap_count || !ImGui::CollapsingHeader("Idle queues") || !begin_figures("cause", {"ms a frame"}, 12))
        return;
    for (const gpulap_gap *gap = pacing.gaps; gap != pacing.gaps + pacing.gap_count; gap++) {
        ImGui::TableNextRow();
        ImGui::TableNextColumn();
        ImGui::Text("%s: %s", gap->queue, gap->text);
        show_cell(format_ms(gap->per_frame_ns), double(gap->per_frame_ns) / double(pacing.frame_time.mean_ns));
    }
    ImGui::EndTable();
}

void show_pacing(const gpulap_pacing_summary &pacing) {
    if (!pacing.sentence_count)
        return;
    if (ImGui::CollapsingHeader("Frame time", ImGuiTreeNodeFlags_DefaultOpen)) {
        // A fixed height, so that what is below stays still as sentences come and go.
        ImGui::BeginChild("sentences", {0, 6 * ImGui::GetTextLineHeightWithSpacing()});
        for (uint32_t i = 0; i < pacing.sentence_count; i++)
            ImGui::TextWrapped("%s", pacing.sentences[i]);
        ImGui::EndChild();
    }
    show_hitches(pacing);
    show_gaps(pacing);
}

// ---- The counters ----

void show_counters(const char *heading, const history &kept, bool in_bytes) {
    bool has_any = false;
    double largest = 0;
    for (const auto &named : kept.counters) {
        if ((named.second.unit == GPULAP_UNIT_BYTES) == in_bytes) {
            has_any = true;
            largest = std::max(largest, named.second.peak);
        }
    }
    if (!has_any || !ImGui::CollapsingHeader(heading, in_bytes ? ImGuiTreeNodeFlags_DefaultOpen : 0) ||
        !begin_figures(in_bytes ? "bytes" : "counter", {"now", "peak"}, 20))
        return;
    for (const auto &named : kept.counters) {
        if ((named.second.unit == GPULAP_UNIT_BYTES) != in_bytes)
            continue;
        ImGui::TableNextRow();
        ImGui::TableNextColumn();
        ImGui::TextUnformatted(named.first.c_str());
        for (const double number : {named.second.number, named.second.peak})
            show_cell(format_number(number, named.second.unit), in_bytes ? number / largest : 0);
    }
    ImGui::EndTable();
}

// ---- The overlay ----

class panel {
public:
    explicit panel(const gpulap_overlay_desc &desc)
        : title_(desc.title ? desc.title : "gpulap"),
          window_frames_(desc.window_frames ? desc.window_frames : default_window_frames), target_ns_(desc.target_ns),
          recorder_(desc.flight_recorder) {}

    ~panel() {
        gpulap_free_summary(summary_);
        gpulap_destroy_stats(stats_);
        gpulap_free_pacing_summary(pacing_summary_);
        gpulap_destroy_pacing(pacing_);
    }

    panel(const panel &) = delete;
    panel &operator=(const panel &) = delete;

    // Sinks close in the order of attaching, so a recorder that is added here has stopped before the overlay goes.
    gpulap_result prepare(gpulap_profiler *profiler, const char *capture_path) {
        gpulap_stats_options options = {};
        options.window_frames = std::min<uint32_t>(window_frames_, GPULAP_ALL_FRAMES - 1); // so that it is refused
        gpulap_pacing_options pacing_options = {};
        pacing_options.window_frames = std::max(options.window_frames, least_pacing_frames);
        gpulap_result result = gpulap_create_stats(&options, &stats_);
        if (result == GPULAP_OK)
            result = gpulap_create_pacing(&pacing_options, &pacing_);
        if (result != GPULAP_OK || recorder_)
            return result;
        gpulap_flight_desc desc = {};
        desc.path = capture_path ? capture_path : "capture.gpulap";
        desc.user = this;
        desc.on_dump = [](void *user, const char *path, gpulap_result dumped) {
            const std::string failure = std::string("could not save ") + path + ": " + gpulap_result_name(dumped);
            static_cast<panel *>(user)->set_notice(dumped == GPULAP_OK ? std::string("saved ") + path : failure);
        };
        const gpulap_result added = gpulap_add_flight_recorder(profiler, &desc, &recorder_);
        if (added != GPULAP_ERROR_FILE)
            return added;
        // An installed game often cannot write to its folder. All else still works there.
        set_notice(std::string("captures cannot be saved: ") + desc.path + " cannot be created");
        return GPULAP_OK;
    }

    void add_frame(const gpulap_frame &frame) {
        gpulap_stats_add_frame(stats_, &frame);
        gpulap_pacing_sink(pacing_).frame(pacing_, &frame);
        if (frame.is_side_work)
            return;
        std::shared_ptr<const kept_frame> kept = keep_frame(frame);
        const std::lock_guard<std::mutex> lock(mutex_);
        live_.frames.push_back(std::move(kept));
        if (live_.frames.size() > window_frames_)
            live_.frames.pop_front();
    }

    void add_events(const gpulap_event *events, size_t count) {
        gpulap_pacing_sink(pacing_).events(pacing_, events, count);
        const std::lock_guard<std::mutex> lock(mutex_);
        for (const gpulap_event *event = events; event != events + count; event++) {
            if (event->kind == GPULAP_EVENT_FRAMES_LOST)
                live_.frames_lost += uint64_t(event->as.value);
            else if (event->kind == GPULAP_EVENT_COUNTER)
                add_counter(*event);
        }
    }

    void show(bool *open) {
        const float em = ImGui::GetFontSize();
        ImGui::SetNextWindowSize({em * 56, em * 62}, ImGuiCond_FirstUseEver);
        if (ImGui::Begin(title_.c_str(), open)) {
            refresh();
            show_controls();
            if (pacing_summary_)
                show_pacing(*pacing_summary_);
            if (selected_)
                show_frames();
            else
                ImGui::TextDisabled("No frame has been retired yet.");
            show_counters("Memory", shown_, true);
            show_counters("Counters", shown_, false);
        }
        ImGui::End();
    }

private:
    void set_notice(const std::string &notice) {
        const std::lock_guard<std::mutex> lock(mutex_);
        live_.capture_notice = notice;
    }

    void add_counter(const gpulap_event &event) {
        auto found = live_.counters.find(counter_key_.assign(event.name));
        if (found != live_.counters.end())
            found->second = {event.as.number, std::fmax(found->second.peak, event.as.number), event.unit};
        else if (live_.counters.size() < max_counters)
            live_.counters[counter_key_] = {event.as.number, event.as.number, event.unit};
        else
            live_.has_more_counters = true;
    }

    // The graph moves with every frame, and the rest a few times a second.
    void refresh() {
        const bool is_due = !is_paused_ && (gpulap_now_ns() >= next_refresh_ns_ || !selected_);
        {
            const std::lock_guard<std::mutex> lock(mutex_);
            shown_.capture_notice = live_.capture_notice;
            if (is_due)
                shown_ = live_;
            else if (!is_paused_)
                shown_.frames = live_.frames;
        }
        if (!is_due)
            return;
        selected_ = shown_.frames.empty() ? nullptr : shown_.frames.back();
        gpulap_free_summary(summary_);
        summary_ = gpulap_summarise(stats_);
        gpulap_free_pacing_summary(pacing_summary_);
        pacing_summary_ = gpulap_summarise_pacing(pacing_);
        const uint32_t path_count = summary_ ? summary_->order_count : 0; // a large tree takes longer to work out
        next_refresh_ns_ = gpulap_now_ns() + refresh_interval_ns * (1 + path_count / 1000);
    }

    void show_controls() {
        if (ImGui::Checkbox("Pause", &is_paused_))
            next_refresh_ns_ = 0;
        ImGui::SameLine();
        if (ImGui::Button("Save capture") && recorder_) {
            set_notice("capture requested");
            gpulap_request_dump(recorder_);
        }
        if (!shown_.capture_notice.empty()) {
            ImGui::SameLine();
            show_notice(shown_.capture_notice);
        }
        if (shown_.frames_lost)
            show_notice(std::to_string(shown_.frames_lost) + " frames were skipped or lost");
        if (selected_ && selected_->dropped_scopes)
            show_notice(std::to_string(selected_->dropped_scopes) + " scopes of this frame were dropped");
        if (summary_ && summary_->untracked_scopes)
            show_notice(std::to_string(summary_->untracked_scopes) + " scopes are not in the tree: too many names");
        if (shown_.has_more_counters)
            show_notice("only the first " + std::to_string(max_counters) + " counters are shown");
    }

    void show_frames() {
        if (!summary_)
            return;
        const gpulap_timing &time = summary_->frame;
        ImGui::Text("GPU frame  p50 %s  p95 %s  p99 %s  max %s ms", format_ms(time.p50_ns).c_str(),
                    format_ms(time.p95_ns).c_str(), format_ms(time.p99_ns).c_str(), format_ms(time.max_ns).c_str());
        ImGui::SameLine();
        ImGui::TextDisabled("over %.0f frames", double(time.frame_count));
        show_graph();

        const std::string heading =
            format("Frame %.0f: %s ms###lanes", double(selected_->id), format_ms(selected_->duration_ns).c_str());
        if (ImGui::CollapsingHeader(heading.c_str(), ImGuiTreeNodeFlags_DefaultOpen)) {
            for (size_t queue = 0; queue < selected_->lanes.size(); queue++) {
                uint16_t &last_row = last_lane_rows_[queue]; // it never shrinks, so that what is below stays still
                for (const bar &scope : selected_->lanes[queue].bars)
                    last_row = std::max(last_row, scope.row);
                show_lane(selected_->lanes[queue], selected_->duration_ns, uint16_t(last_row + 1));
            }
        }
        if (ImGui::CollapsingHeader("Scopes", ImGuiTreeNodeFlags_DefaultOpen))
            show_tree(*summary_);
    }

    // A bar for each frame, the latest on the right. A click pauses, and shows that frame in the lanes.
    void show_graph() {
        const ImVec2 size(std::max(ImGui::GetContentRegionAvail().x, 1.0f), ImGui::GetFontSize() * 6);
        const bool is_clicked = ImGui::InvisibleButton("graph", size), is_hovered = ImGui::IsItemHovered();
        const ImVec2 from = ImGui::GetItemRectMin(), to = ImGui::GetItemRectMax();
        ImDrawList *canvas = ImGui::GetWindowDrawList();
        canvas->AddRectFilled(from, to, plot_color);

        int64_t top_ns = std::max<int64_t>(target_ns_, 1);
        for (const auto &frame : shown_.frames)
            top_ns = std::max(top_ns, frame->duration_ns);
        const auto y_of = [&](int64_t time_ns) { return to.y - size.y * float(double(time_ns) / double(top_ns)); };
        const float step = size.x / float(window_frames_);
        std::shared_ptr<const kept_frame> pointed; // the longest frame near the mouse, since a hitch is a thin target
        float x = to.x - step * float(shown_.frames.size());
        for (const auto &frame : shown_.frames) {
            const bool is_slow = target_ns_ > 0 && frame->duration_ns > target_ns_;
            const ImU32 color = is_paused_ && frame == selected_ ? notice_color : is_slow ? slow_color : frame_color;
            if (frame->duration_ns >= 0)
                canvas->AddRectFilled({x, y_of(frame->duration_ns)}, {x + std::max(step, 1.0f), to.y}, color);
            if (is_hovered && std::fabs(ImGui::GetMousePos().x - x - step / 2) <= step / 2 + 2 &&
                (!pointed || frame->duration_ns > pointed->duration_ns))
                pointed = frame;
            x += step;
        }
        if (target_ns_ > 0)
            canvas->AddLine({from.x, y_of(target_ns_)}, {to.x, y_of(target_ns_)},
                            ImGui::GetColorU32(ImGuiCol_Text, 0.4f));
        const std::string top = format("%.2f ms", to_ms(top_ns));
        const ImVec2 top_size = ImGui::CalcTextSize(top.c_str());
        canvas->AddRectFilled(from, {from.x + top_size.x + 8, from.y + top_size.y + 4},
                              ImGui::GetColorU32(ImGuiCol_WindowBg, 0.8f));
        canvas->AddText({from.x + 4, from.y + 2}, ImGui::GetColorU32(ImGuiCol_Text), top.c_str());
        if (!pointed)
            return;
        ImGui::SetTooltip("frame %.0f: %s ms", double(pointed->id), format_ms(pointed->duration_ns).c_str());
        if (is_clicked) {
            selected_ = pointed;
            is_paused_ = true;
        }
    }

    const std::string title_;
    const uint32_t window_frames_;
    const int64_t target_ns_;
    gpulap_flight_recorder *recorder_;
    gpulap_stats *stats_ = nullptr;
    gpulap_pacing *pacing_ = nullptr;

    std::mutex mutex_; // guards the next two
    history live_;
    std::string counter_key_;

    // The window's own.
    history shown_;
    std::shared_ptr<const kept_frame> selected_;
    const gpulap_summary *summary_ = nullptr;
    const gpulap_pacing_summary *pacing_summary_ = nullptr;
    uint16_t last_lane_rows_[GPULAP_MAX_QUEUES] = {};
    int64_t next_refresh_ns_ = 0;
    bool is_paused_ = false;
};

} // namespace

gpulap_result gpulap_add_overlay(gpulap_profiler *profiler, const gpulap_overlay_desc *desc, gpulap_overlay **out) {
    if (!out)
        return GPULAP_ERROR_INVALID_ARGUMENT;
    *out = nullptr;
    if (!profiler)
        return GPULAP_OK;
    const gpulap_overlay_desc given = desc ? *desc : gpulap_overlay_desc();
    for (const uint64_t reserved : given.reserved)
        if (reserved)
            return GPULAP_ERROR_INVALID_ARGUMENT;
    std::unique_ptr<panel> made(new panel(given));
    gpulap_result result = made->prepare(profiler, given.capture_path);
    if (result != GPULAP_OK)
        return result;
    gpulap_sink sink = {};
    sink.user = made.release();
    sink.frame = [](void *user, const gpulap_frame *frame) { static_cast<panel *>(user)->add_frame(*frame); };
    sink.events = [](void *user, const gpulap_event *events, size_t count) {
        static_cast<panel *>(user)->add_events(events, count);
    };
    sink.close = [](void *user) {
        delete static_cast<panel *>(user);
        return GPULAP_OK;
    };
    result = gpulap_add_sink(profiler, &sink, nullptr);
    *out = result == GPULAP_OK ? static_cast<gpulap_overlay *>(sink.user) : nullptr;
    return result;
}

void gpulap_draw_overlay(gpulap_overlay *overlay, bool *open) {
    if (overlay && (!open || *open))
        reinterpret_cast<panel *>(overlay)->show(open);
}
#endif
