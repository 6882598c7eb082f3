#include "scheduler/protocol/server.hpp"

#include <numeric>
#include <tuple>

namespace poolfft::scheduler {
namespace {

/// Long enough to hide its claim, and short enough for many workers to share a message.
constexpr Index copy_bytes = Index{256} << 10;

Index room_for(const Transfer& transfer) { return tasks::round_up(transfer.bytes, cache_line_bytes); }

/// Each is one range of the message.
tasks::Tiling parts_of(const Box& box, const tasks::Stage& stage, Index element_bytes) {
  if (stage.on_device) return {box, box.shape};
  const tasks::AxisOrder& order = stage.memory_order;
  const auto [slow, middle, fast] = order;
  Index3 tile = box.shape;
  tile[middle] = tasks::divide_up(copy_bytes, element_bytes * box.shape[fast]);
  tile[slow] = tile[middle] / box.shape[middle];
  return {box, tile, order};
}

}  // namespace

Server::Server(Dispatcher& dispatcher, const ExchangeMemory& memory)
    : dispatcher_(dispatcher),
      room_{FreeList{memory.served_offset(false), memory.served_bytes},
            FreeList{memory.served_offset(true), memory.served_bytes}} {
  const Pool& pool = dispatcher.pool();
  if (!pool.spans_nodes()) return;
  for (const tasks::Value& value : pool.graph().values)
    pieces_.push_back(tasks::pieces_on_node(value, pool.nodes(), pool.nodes()[pool.rank()]));
}

void Server::reset() {
  if (is_idle()) return;
  while (dispatcher_.copies().take() != nullptr) continue;
  waiting_.clear();
  copying_.clear();
  fetches_of_.clear();
  unused_.resize(services_.size());
  std::iota(unused_.begin(), unused_.end(), 0);
}

Server::Service& Server::add_service() {
  if (unused_.empty()) {
    unused_.push_back(static_cast<int>(services_.size()));
    services_.emplace_back();
  }
  waiting_.push_back(unused_.back());
  unused_.pop_back();
  return services_[waiting_.back()];
}

Transfer& Server::add(const ServedMessage& message) {
  Service& service = add_service();
  service.message = message;
  service.message.transfer.slot = waiting_.back();
  service.place = Service::Place::planned;
  return service.message.transfer;
}

void Server::hear(int peer, const WaveNotice& notice) {
  const Pool& pool = dispatcher_.pool();
  for (const WaveNotice::Entry& entry : std::span{notice.entries}.first(notice.count)) {
    for (const bool is_fetch : {true, false}) {
      const int tag = is_fetch ? entry.fetch_tag : entry.commit_tag;
      if (tag == WaveNotice::no_tag) continue;
      const tasks::WaveSide side{entry.run, peer, is_fetch};
      std::vector<tasks::Bundle> bundles =
          tasks::bundles_of(pool.graph(), pool.nodes(), side, pieces_[side.value(pool.graph())]);
      Service& service = add_service();
      service.message = {side, std::move(*std::ranges::find(bundles, pool.rank(), &tasks::Bundle::peer)),
                         tag};
      service.message.transfer.slot = waiting_.back();
      service.place = Service::Place::none;
    }
  }
}

bool Server::is_ready(const ServedMessage& message) const {
  const Pool& pool = dispatcher_.pool();
  const int value = message.side.value(pool.graph());
  return dispatcher_.gates().is_clear(message.side.run.stage) &&
         (!message.side.is_fetch || std::ranges::all_of(message.portions, [&](const tasks::Portion& portion) {
           return pool.holds(value, pool.graph().values[value].pieces[portion.piece].rank, portion.box);
         }));
}

/// Where several ranks each send all that one peer has asked for, its link is crowded while the others' idle.
bool Server::has_its_share(const Service& service) const {
  const auto& [transfer, side, portions] = service.message;
  if (!side.is_fetch || service.place == Service::Place::planned) return false;
  const auto begun = fetches_of_.find(transfer.peer);
  if (begun == fetches_of_.end() || begun->second == 0) return false;
  const Index wave_bytes = tasks::wave_side_bytes(dispatcher_.pool().graph().stages[side.run.stage]);
  return begun->second >= dispatcher_.waves().slots() / std::max<Index>(1, wave_bytes / transfer.bytes - 1);
}

bool Server::begin(Service& service, Transport& transport) {
  auto& [transfer, side, portions] = service.message;
  const tasks::Graph& graph = dispatcher_.pool().graph();
  // Rounded values and votes are not in the arrays.
  if (portions.size() == 1 && !transfer.is_opening && graph.stages[side.run.stage].rounded_width == 0 &&
      transport.start_in_array(transfer, side, portions[0])) {
    service.place = Service::Place::array;
    return true;
  }
  if (service.place == Service::Place::none) {
    const std::optional<Index> offset = room_[side.is_fetch ? 1 : 0].take(room_for(transfer));
    if (!offset) return false;
    service.message.place_at(*offset);
    service.place = Service::Place::taken;
  }
  side.is_fetch ? begin_copies(service) : transport.start(transfer);
  return true;
}

void Server::begin_copies(Service& service) {
  const tasks::Graph& graph = dispatcher_.pool().graph();
  const tasks::WaveSide& side = service.message.side;
  service.copies.clear();
  for (const tasks::Portion& portion : service.message.portions) {
    const tasks::Tiling parts =
        parts_of(portion.box, graph.stages[side.run.stage], graph.values[side.value(graph)].element_bytes);
    for (Index part = 0; part < parts.size(); ++part)
      service.copies.push_back({side, &portion, parts.tile(part), &service.unfinished});
  }
  service.copies_queued = 0;
  service.unfinished = std::ssize(service.copies);
  copying_.push_back(service.message.transfer.slot);
}

bool Server::advance_copies(Transport& transport) {
  bool has_queued = false;
  const std::size_t ended = std::erase_if(copying_, [&](int slot) {
    Service& service = services_[slot];
    for (std::size_t& next = service.copies_queued;
         next < service.copies.size() && dispatcher_.copies().add(service.copies[next]); ++next)
      has_queued = true;
    if (service.unfinished.load() > 0) return false;
    service.message.side.is_fetch ? transport.start(service.message.transfer) : end(service);
    return true;
  });
  return has_queued || ended > 0;
}

bool Server::advance(Transport& transport) {
  // Nothing overtakes a message that waits for room, or a large one might wait for long.
  std::array is_full{false, false};
  const std::size_t begun = std::erase_if(waiting_, [&](int slot) {
    Service& service = services_[slot];
    bool& waits = is_full[service.message.side.is_fetch ? 1 : 0];
    if (waits || !is_ready(service.message) || has_its_share(service)) return false;
    waits = !begin(service, transport);
    if (!waits && service.message.side.is_fetch) ++fetches_of_[service.message.transfer.peer];
    return !waits;
  });
  return advance_copies(transport) || begun > 0;
}

void Server::on_transfer_done(const Transfer& transfer) {
  Service& service = services_[transfer.slot];
  if (service.place == Service::Place::array) {
    std::ignore = dispatcher_.pool().count_copied(service.message.side, service.message.portions[0].piece,
                                                  service.message.portions[0].box);
  } else if (!transfer.is_send()) {
    return begin_copies(service);
  }
  end(service);
}

void Server::end(const Service& service) {
  const Transfer& transfer = service.message.transfer;
  if (service.place == Service::Place::taken)
    room_[transfer.is_fetch() ? 1 : 0].release(transfer.offset, room_for(transfer));
  if (transfer.is_fetch()) --fetches_of_[transfer.peer];
  unused_.push_back(transfer.slot);
}

}  // namespace poolfft::scheduler
