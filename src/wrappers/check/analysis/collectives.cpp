// Compares the ranks' calls of one collective.
#include <algorithm>

#include "wrappers/check/analysis/checks.hpp"
#include "wrappers/check/names.hpp"

namespace mpimux::check::analysis {
namespace {

// Ranks may mix the two count forms.
std::string_view function_of(const Operation& operation) {
  const std::string_view name = operation.state.place->function;
  return name.ends_with("_c") ? name.substr(0, name.size() - 2) : name;
}

std::string name_of_operator(int value) {
  const char* name = name_of_constant<kind::Op>(value);
  return name == nullptr ? "an operator of the program's" : name;
}

// With another function or root, the MPI hangs or mixes up their data.
void compare_calls(Job& job, const Operation& first, const Operation& other) {
  const auto differ = [&](std::string text, auto remark) {
    job.has_mismatch = true;
    return publish(
        {Kind::collective_mismatch, std::move(text), {first.call(remark(first)), other.call(remark(other))}});
  };
  if (first.state.place != other.state.place && function_of(first) != function_of(other)) {
    job.must_stop |=
        differ(words("two ranks call different collectives at the same point: ", function_of(first), " and ",
                     function_of(other), "."),
               [](const Operation& each) {
                 return words("its collective number ", each.state.sequence + 1, " there");
               });
  } else if (first.event().peer != other.event().peer && !first.state.context->is_inter) {
    job.must_stop |= differ("two ranks give a collective different roots.",
                            [](const Operation& each) { return words("the root is ", each.event().peer); });
  } else if (first.event().tag != other.event().tag && first.event().tag != no_operator &&
             other.event().tag != no_operator) {
    differ("two ranks give a reduction different operators.",
           [](const Operation& each) { return name_of_operator(each.event().tag); });
  }
}

// Each share adds a number for each pair of sender and receiver, and the other side takes it away. So a sum
// of 0 spares going through the pairs. A range's numbers add up to the difference of its two ends.
bool shares_cancel_out(const std::vector<Held>& operations) {
  const auto weight = [](std::uint64_t role, int first, int end) {
    return mixed(role, end) - mixed(role, first);
  };
  std::uint64_t sum = 0;
  for (const Held& operation : operations) {
    const int own = operation->state.member;
    for (const Event& share : operation->shares) {
      const bool is_incoming = share.has(flag::is_incoming);
      const std::uint64_t term = mixed(share.amount.signature, share.amount.bytes) *
                                 weight(is_incoming ? 1 : 2, own, own + 1) *
                                 weight(is_incoming ? 2 : 1, share.peer, share.tag);
      sum += is_incoming ? -term : term;
    }
  }
  return sum == 0;
}

// The outgoing shares come first, and each sort is in the order of the ranks.
Amount share_of(const Operation& operation, bool is_incoming, int peer) {
  const auto found = std::ranges::upper_bound(
      operation.shares, std::pair(is_incoming, peer), {},
      [](const Event& each) { return std::pair(each.has(flag::is_incoming), each.tag); });
  const bool has_one =
      found != operation.shares.end() && found->has(flag::is_incoming) == is_incoming && found->peer <= peer;
  return has_one ? found->amount : Amount{untyped, 0};
}

void compare_shares(Job& job, std::vector<Held>& operations) {
  const auto lacks_shares = [](const Held& each) { return each->event().has(flag::lacks_amount); };
  if (shares_cancel_out(operations) || std::ranges::any_of(operations, lacks_shares)) return;
  std::ranges::sort(operations, {}, [](const Held& each) { return each->state.member; });
  for (const Held& own : operations) {
    for (const Event& share : own->shares) {
      const bool is_incoming = share.has(flag::is_incoming);
      for (int peer = share.peer; peer < share.tag; ++peer) {
        const Amount other = share_of(*operations[peer], !is_incoming, own->state.member);
        if (other.bytes == share.amount.bytes && job.signatures.agree(other, share.amount)) continue;
        const Operation& sender = is_incoming ? *operations[peer] : *own;
        const Operation& receiver = is_incoming ? *own : *operations[peer];
        job.has_mismatch = true;
        publish({Kind::collective_mismatch,
                 "in a collective, what one rank gives differs from what another expects of it.",
                 {sender.call("gives " + job.signatures.text_of(is_incoming ? other : share.amount)),
                  receiver.call("expects " + job.signatures.text_of(is_incoming ? share.amount : other))}});
        return;
      }
    }
  }
}

}  // namespace

void post_collective(Job& job, const Held& collective) {
  Context& context = *collective->state.context;
  collective->state.sequence = context.members[collective->state.member].collectives++;
  const std::size_t place = collective->state.sequence - context.collectives_done;
  if (place == context.collectives.size())
    context.collectives.emplace_back().reserve(std::min<std::size_t>(context.members.size(), 8));
  std::vector<Held>& entered = context.collectives[place];
  if (!entered.empty()) compare_calls(job, *entered.front(), *collective);
  entered.push_back(collective);
  if (entered.size() < context.members.size()) return;
  if (!job.must_stop) compare_shares(job, entered);
  for (const Held& each : entered) job.complete(*each);
  context.collectives.pop_front();
  ++context.collectives_done;
}

void report_unjoined(const Context& context) {
  if (context.collectives.empty()) return;
  const auto absent = std::ranges::min_element(context.members, {}, &Member::collectives);
  publish({Kind::collective_mismatch,
           words("a collective is never called by rank ", absent->rank, "."),
           {context.collectives.front().front()->call()}});
}

}  // namespace mpimux::check::analysis
