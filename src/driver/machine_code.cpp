#include "driver/machine_code.h"

#include <algorithm>

#include "codegen/llvm/backend.h"

namespace tilewright::core {

ObjectCode compile_objects(const LoopProgram& loops, const Target& target) {
    return {compile_in_parts(loops, target, tw_thread_count()), loops.kept.size(), loops.failures,
            loops.report_size + loops.timed.size()};
}

MachineCode::MachineCode(ObjectCode code)
    : failures_(std::move(code.failures)),
      report_size_(code.report_size),
      module_(std::in_place, code.objects, code.kept_slots) {}

MachineCode::MachineCode(const LoopProgram& loops, const Target& target)
    : failures_(loops.failures),
      report_size_(loops.report_size),
      emulated_(std::in_place, loops, target) {}

const Failure* MachineCode::run(const std::vector<const tw_buffer*>& buffers,
                                const std::vector<Scalar>& parameters,
                                std::vector<int64_t>& report) const {
    std::vector<uint64_t> bits(parameters.size());
    std::ranges::transform(parameters, bits.begin(), &Scalar::bits);
    report.resize(report_size_);
    const int status = module_ ? module_->entry()(buffers.data(), bits.data(), report.data())
                               : emulated_->run(buffers, bits, report);
    return status == 0 ? nullptr : &failures_.at(status - 1);
}

}  // namespace tilewright::core
