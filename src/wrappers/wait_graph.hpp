// Who waits for whom. `check` builds one while a job runs, and `mpimux report` from the end of a trace.
#pragma once

#include <algorithm>
#include <vector>

namespace mpimux {

class WaitGraph {
 public:
  explicit WaitGraph(int nodes) : nodes_(nodes) {}

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  int add_node() {
    nodes_.emplace_back();
    return size() - 1;
  }

  // A node can go on once all those can that it waits for, unless one is enough.
  void add_wait(int waiting, int awaited) {
    nodes_[waiting].awaited.push_back(awaited);
    nodes_[awaited].waiting.push_back(waiting);
  }
  void let_one_be_enough(int waiting) { nodes_[waiting].needs_only_one = true; }

  // For each node, whether it can never go on.
  [[nodiscard]] std::vector<bool> deadlocked() const {
    std::vector<bool> is_deadlocked(nodes_.size(), true);
    std::vector<std::size_t> lacking;
    std::vector<int> freed;
    for (const Node& node : nodes_) {
      if (node.awaited.empty()) freed.push_back(static_cast<int>(lacking.size()));
      lacking.push_back(node.needs_only_one ? 1 : node.awaited.size());
    }
    while (!freed.empty()) {
      const int node = freed.back();
      freed.pop_back();
      is_deadlocked[node] = false;
      for (const int waiting : nodes_[node].waiting) {
        if (lacking[waiting] > 0 && --lacking[waiting] == 0) freed.push_back(waiting);
      }
    }
    return is_deadlocked;
  }

  // Cycles among the deadlocked nodes, each in the order of its waits. No node is in two.
  [[nodiscard]] std::vector<std::vector<int>> cycles(const std::vector<bool>& is_deadlocked) const {
    std::vector<std::vector<int>> found;
    std::vector<bool> is_seen(nodes_.size());
    for (int start = 0; start < size(); ++start) {
      std::vector<int> path;
      int node = start;
      while (is_deadlocked[node] && !is_seen[node]) {
        is_seen[node] = true;
        path.push_back(node);
        node = *std::ranges::find_if(nodes_[node].awaited, [&](int next) { return is_deadlocked[next]; });
      }
      if (const auto again = std::ranges::find(path, node); again != path.end())
        found.emplace_back(again, path.end());
    }
    return found;
  }

 private:
  struct Node {
    std::vector<int> awaited, waiting;
    bool needs_only_one = false;
  };
  std::vector<Node> nodes_;
};

}  // namespace mpimux
