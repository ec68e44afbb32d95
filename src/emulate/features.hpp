// The parts of emulation. Each adds its layers, and the order in which they do so has no effect.
#pragma once

#include "dispatch/table.hpp"
#include "loader/library.hpp"

namespace mpimux::emulate {

// These supply the functions that the back end lacks, or that a row of the quirks table has replaced.
void supply_buffers();
void supply_communicator_records();
void supply_communicators();
void supply_error_removal();
void supply_infos();
void supply_large_constructors();
void supply_large_counts();
void supply_large_reduce_scatter();
void supply_large_v_collectives();
void supply_large_w_collectives();
void supply_names();
void supply_nonblocking();
void supply_packing();
void supply_partitioned();
void supply_persistent_collectives();
void supply_queries();
void supply_sessions();
void supply_spawning();
void supply_start_and_end();
void supply_tool_events();

// The quirks table names these.
void align_memory();
void align_windows();
void allow_long_port_names();
void answer_errors_at_any_time();
void drop_hints_in_duplicates();
void free_handlers_at_any_time();
void gather_on_one_rank();
void keep_queried_statuses();
void keep_tool_thread_level();
void name_duplicated_datatypes();
void name_null_handles();
void order_repeated_neighbours();
void prepare_parent_groups();
void query_any_window();
void refuse_unknown_resources();
void report_memory_kinds();
void route_errors_to_self();
void shield_partitioned_requests();
void shield_persistent_collectives();
void split_by_resource();
void split_large_transfers();
void supply_errors_abort();
void widen_neighbour_exchanges();

// And these, which change the back end's own functions, so that a program of its family can still go straight
// there.
void define_statuses_for_memcheck(const loader::Library& library, Table& functions);
void ignore_unused_buffer(const loader::Library& library, Table& functions);
void keep_window_base(const loader::Library& library, Table& functions);
void pad_types_on_topologies(const loader::Library& library, Table& functions);
void place_blocks_on_one_rank(const loader::Library& library, Table& functions);

}  // namespace mpimux::emulate
