#include "core/devices/kernel_process/messages.h"

namespace tl::opencl {

void sendProgram(const Channel& channel, const KernelProgram& program) {
    for (const std::string* text : {&program.source, &program.options, &program.entry}) {
        channel.sendList(*text);
    }
    channel.send(program.takesOnlyKernel);
}

KernelProgram receiveProgram(const Channel& channel) {
    return {channel.receiveList<std::string>(), channel.receiveList<std::string>(),
            channel.receiveList<std::string>(), channel.receive<bool>()};
}

void sendSignature(const Channel& channel, const KernelSignature& signature) {
    channel.sendList(signature.entry);
    channel.send(signature.resources);
    channel.send(signature.kernels.size());
    for (const std::string& name : signature.kernels) {
        channel.sendList(name);
    }
    channel.send(signature.parameters.size());
    for (const KernelParameter& parameter : signature.parameters) {
        channel.sendList(parameter.name);
        channel.sendList(parameter.typeName);
        channel.send(parameter.form);
    }
}

KernelSignature receiveSignature(const Channel& channel) {
    KernelSignature signature{.entry = channel.receiveList<std::string>(),
                              .resources = channel.receive<KernelSignature::Resources>()};
    for (auto count = channel.receive<std::size_t>(); count > 0; --count) {
        signature.kernels.push_back(channel.receiveList<std::string>());
    }
    for (auto count = channel.receive<std::size_t>(); count > 0; --count) {
        signature.parameters.push_back({channel.receiveList<std::string>(),
                                        channel.receiveList<std::string>(),
                                        channel.receive<KernelParameter::Form>()});
    }
    return signature;
}

void sendCall(const Channel& channel, const KernelCall& call) {
    channel.sendList(call.arguments);
    channel.sendList(call.global);
    channel.sendList(call.local);
}

KernelCall receiveCall(const Channel& channel) {
    return {channel.receiveList<std::vector<BoundArgument>>(),
            channel.receiveList<std::vector<std::int64_t>>(),
            channel.receiveList<std::vector<std::int64_t>>()};
}

}  // namespace tl::opencl
