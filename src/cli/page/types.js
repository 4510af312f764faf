/* The page of `gpulap view` and of `gpulap report --html`. The build joins the scripts of this folder into one. They
 * only draw: every figure comes from the command. Users' text only ever becomes text nodes.
 *
 * This file has the shapes of the JSON that the command gives. */
'use strict';

/**
 * @typedef {number | null} Maybe  null is unknown
 * @typedef {[first: number, last: number]} Interval  of frame ids or of times
 * @typedef {{samples: number, mean_ns: Maybe, p50_ns: Maybe, p95_ns: Maybe, p99_ns: Maybe, max_ns: Maybe}} Times
 * @typedef {{first: number, step: number, count: Maybe[], min: Maybe[], mean: Maybe[], max: Maybe[],
 *     max_at: Maybe[]}} Series
 * @typedef {{first: number, step: number, max: Maybe[], last: Maybe}} Levels
 * @typedef {[low_ns: number, high_ns: number, frames: number][]} Histogram
 */

/**
 * @typedef {Times & {name: string, parent: Maybe, depth: number, queue: string, frames: number,
 *     side_work_runs: number, calls_per_frame: number, self_ns: Maybe, self_estimated: boolean, share: Maybe,
 *     mean_low_ns: Maybe, mean_high_ns: Maybe, details: Record<string, number | undefined>}} Scope
 * @typedef {Times & {name: string, parent: Maybe, depth: number, thread: string | null, self_ns: Maybe,
 *     total_ns: number}} CpuScope
 * @typedef {[scope: number, begin_ns: number, duration_ns: number]} Span
 * @typedef {{id: number, duration_ns: number, causes: {scope: Maybe, excess_ns: number}[], spans: Span[],
 *     spans_left_out: number}} WorstFrame
 * @typedef {{frame: number, duration_ns: number, usual_ns: number, cause: string}} Hitch
 * @typedef {{creations: Maybe, creation_ns: Maybe, cache_hits: Maybe}} Creation
 * @typedef {{generated_name: string | null, statistics: {shader: string, name: string, value: number}[]}} Variant
 */

/**
 * @typedef {{groups: {name: string | null, memory_name: string | null, kind: string, heap: Maybe, count: number,
 *     size_bytes: number, aliased_bytes: number}[], groups_left_out: number}} Contents
 * @typedef {object} Memory
 * @property {number} end_ns
 * @property {{name: string, peak_bytes: number, series?: Levels, by_frame?: Levels}[]} counters
 * @property {{name: string, origin: string, freed: boolean, size_bytes: number}[]} largest_allocations
 * @property {{name: string, used_bytes: number, budget_bytes: number, share: number}[]} budgets
 * @property {Contents & {size_bytes: number, listed_bytes: number, time_ns: Maybe, frame: Maybe} | null} peak
 * @property {Contents & {first_frame: number, last_frame: number, first_bytes: number, last_bytes: number} | null} growth
 */

/**
 * @typedef {object} Report
 * @property {{path: string, process_name: string, device_name: string}} capture
 * @property {{lines: {kind: string, text: string, state?: string, depth?: number, file?: string,
 *     line?: number}[]} | null} hang
 * @property {{key: string, value: string | null, frames: number, first: number, last: number}[]} tags
 * @property {string[]} verdict
 * @property {string | null} bound
 * @property {Record<string, number>} bound_frames
 * @property {Record<string, Maybe | undefined>} bound_times
 * @property {Hitch[]} hitches
 * @property {{queue: string, text: string, per_frame_ns: number}[]} gaps
 * @property {{submits: number, gpu_ns: number, elapsed_ns: Maybe, scopes: {scope: number, gpu_ns: Maybe, share: Maybe,
 *     calls: number, call_ns: Maybe, gpu_low_ns: Maybe, gpu_high_ns: Maybe}[]} | null} whole_run  of a compute job
 * @property {{count: number, first_id: Maybe, last_id: Maybe, gpu: Times, cpu: Times,
 *     time: Times & {fps: Maybe, low_fps: Maybe, stutters: number, hitches: number},
 *     series: Series, time_series: Series, hitch_series: Series, histogram: Histogram}} frames
 * @property {number} percentile_error
 * @property {Scope[]} scopes  in pre-order
 * @property {number} scopes_left_out
 * @property {CpuScope[]} cpu_scopes  likewise
 * @property {WorstFrame[]} worst_frames
 * @property {(Creation & Variant & {name: string, calls: number, total_ns: Maybe, share: Maybe,
 *     estimated: boolean})[]} pipelines
 * @property {Creation & {pipelines: (Creation & Variant & {debug_names: string[]})[]}} pipeline_creation
 * @property {{name: string, busy_ns: Maybe, idle_ns: Maybe, busy_share: Maybe}[]} queues
 * @property {{category: string, self_ns: number, self_ns_per_frame: Maybe, share: Maybe}[]} cpu_categories
 * @property {{added_ns: Maybe, share: Maybe, basis: string, lower_bound: boolean, warning: string | null}} overhead
 * @property {Memory} memory
 * @property {{message: string}[]} notes
 */

/* ---- What only the server gives ---- */

/** @typedef {{name: string, state: string, starts: number, read_bytes: number, first_id: Maybe, last_id: Maybe}} Capture */

/**
 * @typedef {object} Frame  times are since the start of what is shown
 * @property {number} id
 * @property {{duration_ns: number, usual_ns: number, cpu_ns: Maybe, gpu_ns: Maybe, present_ns: Maybe,
 *     bound: string | null} | null} time
 * @property {Hitch[]} hitches
 * @property {Maybe} gpu_ns
 * @property {number} length_ns
 * @property {Maybe} cpu_begin_ns
 * @property {Maybe} cpu_end_ns
 * @property {[thread: number, depth: number, name: string, begin_ns: number, end_ns: Maybe, is_wait: boolean][]} cpu_scopes
 * @property {[queue: number, depth: number, name: string, begin_ns: Maybe, end_ns: Maybe, frame: number][]} gpu_scopes
 * @property {number} scopes_left_out
 * @property {number} untimed_scopes
 * @property {[thread: number, name: string][]} thread_names
 * @property {(string | null)[]} queues
 * @property {[queue: number, submit_ns: Maybe, begin_ns: number, end_ns: number][]} work
 * @property {[queue: number, cause: string, begin_ns: number, end_ns: number][]} gaps
 */

/**
 * @typedef {{verdict: string, old_ns: Maybe, new_ns: Maybe, change: Maybe, change_low: Maybe, change_high: Maybe,
 *     slow_frames: {first: number, last: number, every: number} | null}} Change
 * @typedef {object} Comparison
 * @property {(Change & {path: string, queue: string})[]} scopes
 * @property {Change} frame
 * @property {Change} frame_time
 * @property {{verdict: string, old: Maybe, new: Maybe}} stutters
 * @property {{verdict: string, old_bytes: Maybe, new_bytes: Maybe, change: Maybe}} peak_memory
 * @property {string[]} warnings
 */
